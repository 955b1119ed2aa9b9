#include "io/input/csv_reader.hpp"

#include <catch2/catch.hpp>

namespace hccl_diag {
namespace {

std::vector<double> times_in(const std::string& text) {
  CsvReader csv(text, "f.csv", {"Name", "Time(us)"});
  std::vector<double> times;
  while (csv.next_row()) times.push_back(csv.number(csv.column("Time(us)")));
  return times;
}

}  // namespace

TEST_CASE("a table gives the same numbers however it was saved") {
  const std::string text = GENERATE("Name,Time(us)\na,1234\nb,0.5", "Name,Time（ｕｓ）\na,１２３４\nb,０．５",
                                    "sep=;\nname;TIME (us);\na;1.234;\n;;\nb;0,5;\n",
                                    "A title, with a comma\n\nTime(us)\tName\n1 234\ta\n# note\n5E-1\tb\n",
                                    "\"Name\", \"Time(us)\"\n\"a\n\"\"x\", \"1,234\"\nName,Time(us)\nb, .5\n");
  CHECK(times_in(text) == std::vector{1234, 0.5});
}

TEST_CASE("what a table leaves open is an error with its line") {
  CHECK_THROWS_WITH(times_in("Name;Time(us)\n\na;1,234"),
                    Catch::StartsWith("f.csv:3:") && Catch::Contains("1234 or 1.234"));
  CHECK_THROWS_WITH(times_in("Name,Time(us)\na,0,5"), Catch::StartsWith("f.csv:2: has 3 cells under 2 headings"));
  CHECK_THROWS_WITH(times_in("Name,Time(us)\na,fast"), R"x(f.csv:2: "fast" under "Time(us)" is not a number)x");
  CHECK_THROWS_WITH(times_in("Name,Time(us)\na"), R"x(f.csv:2: has no value under "Time(us)")x");
  CHECK_THROWS_WITH(times_in("Name,Time(us)\n\"a,1"), "f.csv:2: a quote is never closed");
  CHECK_THROWS_WITH(times_in("Name;Time(ms)\n"), R"x(f.csv: has no column "Time(us)")x");
}

}  // namespace hccl_diag
