#include <catch2/catch.hpp>

#include "tests/tools/metrics/workspace.hpp"

namespace hccl_diag::metrics::test {

using Catch::Contains;

TEST_CASE("a mistake in the configuration is named with its line") {
  const auto [element, cause] = GENERATE(table<std::string, std::string>({
      {R"(<METRICS/>)", R"(unknown element <METRICS>; did you mean "METRIC"?)"},
      {R"(<METRIC name="x"><FILE name="run.pxml"/></METRIC>)", "defined twice"},
      {R"(<METRIC name="y"/>)", "must hold one <FILE> or <COMPUTE>"},
      {R"(<METRIC name="y"/><FILE name="run.pxml"/></METRIC>)", "not well-formed"},
      {R"(<METRIC name="y" display="no"><FILE name="run.pxml"/></METRIC>)", R"(display must be "true" or "false")"},
      {R"(<METRIC name="y"><FILE name="run.pxml" type="HPCRUN"/></METRIC>)", "HPCRUN is not supported"},
      {R"(<METRIC name="y"><FILE name="run.pxml" select="b"/></METRIC>)", R"x(has "0" (a), "1" (b))x"},
      {R"(<METRIC name="y"><FILE name="absent.pxml"/></METRIC>)", "absent.pxml: No such file"},
      {computed("y", "<ci>y</ci>"), "not defined above"},
      {R"(<METRIC name="y"><FILE name="run.pxml" select="0" select="1"/></METRIC>)", R"(attribute "select" twice)"},
      {R"(<PATH name=""/>)", "empty name"},
      {R"(<PATH name="." viewname="../up"/>)", "inside the output"},
      {R"(<REPLACE in="/a"/>)", R"(needs the attribute "out")"},
  }));
  Workspace work;
  work.profile("");
  work.config = element;
  CHECK_THROWS_WITH(work.view(), Contains("config.xml:2: ") && Contains(cause));
}

TEST_CASE("a misspelt attribute is pointed out") {
  Workspace work;
  work.profile("");
  work.config = R"(<metric NAME="y" Percent="FALSE"><file name="run.pxml" selct="1"/></metric>)";
  CHECK_FALSE(work.view().config().metrics.at(1).percent);
  REQUIRE(work.warnings.size() == 1);
  CHECK_THAT(work.warnings[0], Contains(R"(did you mean "select"?)"));
}

TEST_CASE("an element that has lost its opening bracket is pointed out") {
  Workspace work;
  work.profile("");
  work.config = "\n  REPLACE in='/a' out='/b'/>\n";
  work.view();
  REQUIRE(work.warnings.size() == 1);
  CHECK_THAT(work.warnings[0], Contains("config.xml:3: ignoring the text \"REPLACE in='/a' out='/b'/>\""));
}

TEST_CASE("a statement counts once in any spelling, among plain ones") {
  const std::string statement = GENERATE(
      as<std::string>(), "<S b=\"2\" e=\"3\" id=\"0\" >\n\t<M n=\"1\" v=\"9\"/> <M n=\"0\" v=\"1.2e+01\" />\n</S>",
      R"(<S b=" 2"><M n=" 0 " v=" 12 "/></S>)", R"(<S b="2"><M n="0" v="2"/><M n="0" v="1&#48;"/></S>)",
      R"(<S b="2"><M n="0" v="2"/><M v="10" n="0"/></S>)", R"(<S id="7" b="2"><M n="0" v='12'/></S>)",
      R"(<S b="2" vma="{}"><M n="0" v="12"/></S>)");
  Workspace work;
  work.profile(in_procedure(sample(1, 1) + statement + sample(1, 2)));
  CHECK(work.outline() == "P f=15 { S 2=12 S 1=3 }");
}

TEST_CASE("a mistake after thousands of statements is named with its line") {
  const auto [mistake, cause] = GENERATE(table<std::string, std::string>({
      {R"(<S b="1"><M n="0" v="2,5"/></S>)", R"("2,5" is not a number)"},
      {R"(<S b="1"><M n="7" v="1"/></S>)", "does not declare"},
      {R"(<S b="-1"></S>)", "not a line number"},
      {R"(<S b="1"><M n="0" v=1/></S>)", "not well-formed"},
      {R"(<S b="1"><L/></S>)", "<L> cannot stand in <S>"},
      {R"(<S b="1"><M n="0" v="1"><M n="1" v="1"/></M></S>)", "<M> cannot stand in <M>"},
      {R"(<A/>)", "<A> cannot stand in <P> of a PROFILE"},
      {R"(<L></G>)", "not well-formed"},
  }));
  std::string statements;
  for (int line = 1; line <= 1000; ++line) statements += sample(line, 1) + '\n';
  Workspace work;
  work.profile(in_procedure(statements + mistake + '\n' + statements));
  CHECK_THROWS_WITH(work.view(), Contains("run.pxml:1002: ") && Contains(cause));
}

TEST_CASE("statements count once whatever stands between them, and not at all in comments") {
  Workspace work;
  work.profile(in_procedure(sample(1, 1) + "<!--" + sample(1, 100) + "--><?S?>" + R"(<M n="0" v="2"/>)" + sample(1, 4) +
                            "<![CDATA[" + sample(1, 100) + R"(]]><S b="7"/><S b="1"><!-- --><M v="8" n="0"></M></S>)" +
                            "<s\nB='1'><m N='0' V=' 16 '/></s>" + sample(1, 32)));
  CHECK(work.outline() == "P f=63 { S 1=61 }");
}

TEST_CASE("entities are neither loaded nor expanded") {
  Workspace work;
  work.write("secret.txt", "classified");
  work.write("s.psxml",
             fmt::format(R"(<!DOCTYPE PGM SYSTEM "absent.dtd" [<!ELEMENT PGM ANY><!ENTITY out SYSTEM "file://{}">)"
                         R"(<!ENTITY in "<S b='1'/>">]><PGM version="4.5" n="&out;&in;&amp;">&out;</PGM>)",
                         (work.directory / "secret.txt").string()));
  work.config = R"(<STRUCTURE name="s.psxml"/>)";
  work.profile("");
  CHECK(work.view().title() == "&out;&in;&");
}

TEST_CASE("scopes that nest too deeply are refused") {
  std::string loops;
  for (const char* tag : {"<L>", "</L>"}) {
    for (int depth = 0; depth < 100'000; ++depth) loops += tag;
  }
  Workspace work;
  work.profile(in_procedure(loops));
  CHECK_THROWS_WITH(work.view(), Contains("run.pxml:2: elements nest more than 256 deep"));
  work.add_pgm("STRUCTURE", in_procedure(loops));
  CHECK_THROWS_WITH(work.view(), Contains("1.psxml:2: elements nest more than 256 deep"));
}

TEST_CASE("a document of another type or an old version is refused") {
  Workspace work;
  work.write("run.pxml", R"(<PGM version="4.0"/>)");
  CHECK_THROWS_WITH(work.view(), Contains("expected a <PROFILE> document, not <PGM>"));
  work.write("run.pxml", R"(<PROFILE version="2.0"/>)");
  CHECK_THROWS_WITH(work.view(), Contains("3.0 or later"));
}

}  // namespace hccl_diag::metrics::test
