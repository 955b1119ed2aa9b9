#include "io/output/human.hpp"

#include <catch2/catch.hpp>
#include <cmath>

#include "io/output/table.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag {

TEST_CASE("quantities have three digits and a unit") {
  CHECK(format_bytes(512) == "512 B");
  CHECK(format_bytes(40e6) == "38.1 MiB");
  CHECK(format_duration(999'700) == "1.00 ms");
  CHECK(format_duration(-1.702e9) == "-1.70 s");
  CHECK(format_duration(125e9) == "2 min 5 s");
  CHECK(format_duration(std::nan("")) == "-");
  CHECK(format_bandwidth(18.18e9) == "18.2 GB/s");
  CHECK(counted(1'002'003, "op") == "1,002,003 ops");
}

TEST_CASE("ranks fold into ranges") {
  CHECK(format_ranks(std::vector{5}) == "rank 5");
  CHECK(format_ranks(std::vector<int>{}) == "no rank");
  CHECK(format_ranks(std::vector{9, 3, 0, 1, 2, 7, 7}) == "ranks 0-3, 7, 9");
  CHECK(format_ranges({0, 8, 16, 24, 32, 33}) == "0-32 (every 8th), 33");
  CHECK(format_ranges({0, 2, 5, 9}, 2) == "0, 2 and 2 more");
}

TEST_CASE("a table aligns quantities to the right, and wide characters by their width") {
  Table table({"Name", "Time"});
  table.add_row({"通信组", Cell::duration(1500)});
  table.add_row({"\x1b", Cell::duration(2)});
  table.add_row({"hidden"});
  CHECK(table.text(0, 2) == "Name       Time\n通信组  1.50 us\n\\x1b       2 ns\n... and 1 more row\n");
}

TEST_CASE("long text is cut between characters") {
  CHECK(shortened("通信组", 6) == "通信组");
  CHECK(shortened("通信组", 5) == "通信…");
}

}  // namespace hccl_diag
