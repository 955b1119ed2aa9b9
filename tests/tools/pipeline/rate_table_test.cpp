#include "pipeline/costs/rate_table.hpp"

#include <catch2/catch.hpp>

#include "pipeline/costs/cost_model.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::pipeline::test {
namespace {

CostModel costs_from(std::string_view table, bool mskpp_rates = false) {
  const hccl_diag::test::TempDir directory;
  return CostModel(
      std::make_shared<Rates>(read_rate_table(hccl_diag::test::write_file(directory / "costs.tsv", table))),
      mskpp_rates);
}

}  // namespace

using Catch::Contains;

TEST_CASE("rates are interpolated, and past the last point a move keeps its last rate and a vector its best") {
  const CostModel costs = costs_from(
      "move\tGM_TO_UB\tbytes\tGiB/s\t100:10 200:30 300:20\n"
      "vector\tVABS_FP16_FP16\telements\tbytes/cycle\t100:10 200:30 300:20\n");
  CHECK(costs.move_rate("GM_TO_UB", 1) == to_bytes_per_cycle(10));
  CHECK(costs.move_rate("GM_TO_UB", 125) == Approx(to_bytes_per_cycle(15)));
  CHECK(costs.move_rate("GM_TO_UB", 900) == to_bytes_per_cycle(20));
  CHECK(costs.vector_rate("VABS_FP16_FP16", 250, 2) == 25);
  CHECK(costs.vector_rate("VABS_FP16_FP16", 300, 2) == 30);
  CHECK_THROWS_WITH(costs.vector_rate("VABS_INT8_INT8", 1, 1), Contains("has it for FP16_FP16"));
  CHECK_THROWS_WITH(costs.move_rate("UB_TO_GM", 1), Contains("costs.tsv has no rate for UB_TO_GM"));
}

TEST_CASE("a converting load past the table repeats its last 32 KiB") {
  const CostModel costs = costs_from("move\tGM_TO_L1_TRANS\tbytes\tGiB/s\t32768:10 49152:50 65536:20\n");
  CHECK(costs.move_rate("GM_TO_L1_TRANS", 49152 + 5 * 32768) == Approx(to_bytes_per_cycle(50)));
}

TEST_CASE("repeat curves are converted from GiB/s unless msKPP's reading is asked for") {
  constexpr std::string_view table = "repeat\tL1_TO_L0A\trepeat\tGiB/s\t1:439\n";
  CHECK(costs_from(table).repeat_rate("L1_TO_L0A", 1) == Approx(254.8).epsilon(0.001));
  CHECK(costs_from(table, true).repeat_rate("L1_TO_L0A", 1) == 439);
}

TEST_CASE("a table reads the same however it was saved") {
  const std::string table =
      GENERATE(as<std::string>(),
               "\xEF\xBB\xBF"
               "cube\tMMAD\tm*k*n\tbytes/cycle\t1:2.5 3:4.5\r\n",
               "Measured: May\n\nkind,key,x,y,points\ncube,MMAD,m*k*n,bytes/cycle,1:2.5 3:4.5,,\n",
               "\"CUBE\";\"mmad\";\"m*k*n\";\"Bytes/Cycle\";\"1:2,5 3:4,5\"\n;;;;\n",
               "cube,MMAD,m*k*n,bytes/cycle,\"1:2,5 3:4,5\"");
  CHECK(costs_from(table).cube_rate(2, 2) == 3.5);
}

TEST_CASE("a broken table is refused with its line and the cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"move GM_TO_UB bytes GB/s 1:2", "expected the unit \"GiB/s\""},
      {"move GM_TO_UB bytes GiB/s 2:2 1:2", "x must rise"},
      {"move GM_TO_UB bytes GiB/s 1:0", "above 0"},
      {"move GM_TO_UB bytes GiB/s 1:fast", "\"1:fast\" is not a point"},
      {"move GM_TO_UB bytes GiB/s", "no points"},
      {"mvoe GM_TO_UB bytes GiB/s 1:2", "unknown kind \"mvoe\""},
  }));
  CHECK_THROWS_WITH(costs_from("# rates\n" + line), Contains("costs.tsv:2: ") && Contains(cause));
}

}  // namespace hccl_diag::pipeline::test
