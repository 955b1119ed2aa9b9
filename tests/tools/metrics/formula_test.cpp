#include <catch2/catch.hpp>

#include "metrics/views/value_text.hpp"
#include "tests/tools/metrics/workspace.hpp"

namespace hccl_diag::metrics::test {
namespace {

std::string applied(std::string_view operation, const std::vector<std::string>& operands) {
  std::string text = fmt::format("<apply><{}/>", operation);
  for (const std::string& operand : operands) text += operand.starts_with('<') ? operand : "<cn>" + operand + "</cn>";
  return text + "</apply>";
}

/// With x = 3.
double value_of(const std::string& expression) {
  const XmlFile file("<math>" + expression + "</math>", "f.xml", "math");
  return Formula(file, file.root(), {"cycles", "x"}).evaluate(std::vector{0.0, 3.0});
}

}  // namespace

using Catch::Contains;

TEST_CASE("every operator computes") {
  CHECK(value_of(applied("plus", {"1", "<ci> x </ci>", " 2e1 "})) == 24);
  CHECK(value_of(applied("minus", {"1", "3"})) == -2);
  CHECK(value_of(applied("minus", {applied("times", {"2", "3", "4"})})) == -24);
  CHECK(value_of(applied("divide", {"1", "4"})) == 0.25);
  CHECK(value_of(applied("power", {"-3", "2"})) == 9);
  CHECK(value_of(applied("power", {"0", "0"})) == 1);
  CHECK(value_of(applied("max", {"1", "7", applied("min", {"9", "8"})})) == 8);
  CHECK(value_of("<m:apply><m:min/><m:cn type='real'>5</m:cn></m:apply>") == 5);
}

TEST_CASE("what is not finite is undefined, and so is all that uses it") {
  const std::string broken = GENERATE(applied("divide", {"0", "0"}), applied("divide", {"1", "0"}),
                                      applied("power", {"0", "-1"}), applied("times", {"1e308", "10"}));
  CHECK(std::isnan(value_of(broken)));
  CHECK(std::isnan(value_of(applied("max", {"1", broken}))));
  CHECK(std::isnan(value_of(applied("power", {broken, "0"}))));
  CHECK(std::isnan(value_of(applied("divide", {"1", broken}))));
}

TEST_CASE("a formula that is not understood is refused with its line") {
  CHECK_THROWS_WITH(value_of("\n<ci>cyles</ci>"),
                    R"(f.xml:2: <ci> names "cyles", which is not defined above; did you mean "cycles"?)");
  CHECK_THROWS_WITH(value_of("<cn>2x</cn>"), Contains("\"2x\", which is not a number"));
  CHECK_THROWS_WITH(value_of("<cn>1<sep/>3</cn>"), Contains("<sep> is not supported"));
  CHECK_THROWS_WITH(value_of(applied("sin", {"1"})), Contains("<sin> is not a supported operator"));
  CHECK_THROWS_WITH(value_of(applied("divide", {"1", "2", "3"})), Contains("takes 2 operands, not 3"));
  CHECK_THROWS_WITH(value_of("<apply><plus/><cn>1</cn> 2</apply>"), Contains("bare text \"2\""));
  CHECK_THROWS_WITH(value_of(""), Contains("one expression"));
}

TEST_CASE("formulas nest up to the limit") {
  std::string expression = "<cn>1</cn>";
  for (int depth = 1; depth < XmlFile::max_depth; ++depth) expression = applied("plus", {"1", expression});
  CHECK(value_of(expression) == XmlFile::max_depth);
  CHECK_THROWS_WITH(value_of(applied("plus", {expression})), Contains("more than 256 deep"));
}

TEST_CASE("a formula applies to totals, unless it is to be summed over leaves") {
  Workspace work;
  work.add_pgm("STRUCTURE", in_procedure(R"(<S b="99"/>)"));
  work.profile(in_procedure(R"(<M n="0" v="4"/><S b="3"><M n="1" v="1"/></S>)" + sample(1, 2) + sample(2, 2)));
  const std::string ratio = applied("divide", {"8", "<ci>x</ci>"});
  work.config += R"(<METRIC name="y"><FILE name="run.pxml" select="1"/></METRIC>)" + computed("raw", ratio) +
                 computed("summed", ratio, "computed") + computed("of_raw", "<ci>raw</ci>", "computed") +
                 computed("of_summed", applied("plus", {"1", "<ci>summed</ci>"}));

  CHECK(work.outline(2) == "P f=1 { S 1=4 S 2=4 S 3=nan }");
  CHECK(work.outline(3) == "P f=10 { S 1=4 S 2=4 S 3=nan }");
  CHECK(work.outline(4) == work.outline(3));
  CHECK(work.outline(5) == "P f=11 { S 1=5 S 2=5 S 3=nan }");
}

TEST_CASE("siblings descend by the first displayed metric that sorts, undefined last") {
  Workspace work;
  work.profile(in_procedure(sample(1, 2) + sample(2, 1) + sample(3, 4) + sample(4, 3)));
  work.config = R"(<METRIC name="hidden" display="false" sortBy="true"><FILE name="run.pxml"/></METRIC>)"
                R"(<METRIC name="key" sortBy="true"><COMPUTE><math>)" +
                applied("divide", {"1", applied("minus", {"<ci>x</ci>", "2"})}) + "</math></COMPUTE></METRIC>";
  CHECK(work.outline() == "P f=10 { S 4=3 S 3=4 S 2=1 S 1=2 }");
}

TEST_CASE("values are written without false digits or a signed zero") {
  const auto text = [](void (*write)(Sink&, double), double value) {
    StringSink out;
    write(out, value);
    return out.take();
  };
  CHECK(text(write_exact, 0.1 + 0.2) == "0.30000000000000004");
  CHECK(text(write_rounded, 0.1 + 0.2) == "0.3");
  CHECK(text(write_rounded, 123456789012345) == "123456789012345");
  CHECK(text(write_rounded, -0.0) == "0");
  CHECK(text(write_percent, -0.001) == "0.00");
  CHECK(text(write_percent, -7.056) == "-7.06");
  CHECK(text(write_percent, 0.125) == "0.12");
}

}  // namespace hccl_diag::metrics::test
