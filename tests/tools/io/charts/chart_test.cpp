#include "io/charts/chart.hpp"

#include <catch2/catch.hpp>
#include <cmath>

#include "io/charts/scale.hpp"

namespace hccl_diag::chart {
namespace {

std::string tick_labels(const Axis& axis, Extent data, double count) {
  std::string labels;
  for (const Tick& tick : Scale(axis, data, 0).ticks(count)) labels += tick.label + "|";
  return labels;
}

}  // namespace

TEST_CASE("ticks are round numbers in the axis' unit") {
  CHECK(tick_labels({.unit = Unit::nanoseconds}, {0, 1.6e6}, 4) == "0|0.5 ms|1.0 ms|1.5 ms|");
  CHECK(tick_labels({.unit = Unit::whole}, {0, 2}, 10) == "0|1|2|");
  CHECK(tick_labels({.unit = Unit::bytes, .logarithmic = true}, {1, 1 << 20}, 4) == "1 B|32 B|1 KiB|32 KiB|1 MiB|");
  CHECK(tick_labels({.categories = {"a", "b", "c", "d", "e"}}, {}, 3) == "a|c|e|");
}

TEST_CASE("every chart draws without data, and says so") {
  for (const Chart& chart : std::vector<Chart>{Lines{}, Bars{}, HeatMap{}, Timeline{}}) {
    CHECK_THAT(to_svg(chart), Catch::Contains(">No data<"));
  }
}

TEST_CASE("any bytes in a label and any numbers still give a picture") {
  const std::string label = "<b>\xff\xef\xbf\xbf\n";
  const std::vector<double> values{std::nan(""), HUGE_VAL, -1e200, 0};
  const std::vector<Chart> charts{
      Lines{.title = label, .y = {.logarithmic = true}, .series = {{.name = label, .x = {1, 2, 3, 4}, .y = values}}},
      Bars{.title = label, .series = {{label, values}}}, HeatMap{.title = label, .columns = 2, .values = values},
      Timeline{.title = label, .lanes = {label}, .spans = {{.end = 1, .label = label}, {.begin = values[0]}}}};
  for (const Chart& chart : charts) {
    CHECK_THAT(to_svg(chart), Catch::Contains("&lt;b&gt;") && !Catch::Contains("<b>") && !Catch::Contains("nan"));
    CHECK(to_png(chart, {200, 100}, 1.5).substr(16, 8) == std::string("\0\0\x01\x2c\0\0\0\x96", 8));  // 300 by 150
  }
}

TEST_CASE("a picture stays small however much data it shows, and keeps a single peak") {
  constexpr std::size_t count = 200'000;
  Lines lines{.y = {.max = 2}, .series = {{}}};
  Bars bars{.y = {.max = 2}, .series = {{.values = std::vector(count, 1.0)}}};
  HeatMap heat{.color = {.min = 0, .max = 2}, .columns = 2000, .values = std::vector(count, 1.0)};
  for (std::size_t index = 0; index < count; ++index) lines.series[0].x.push_back(static_cast<double>(index));
  lines.series[0].y.assign(count, 1.0);
  const std::vector<std::string> flat{to_png(lines), to_png(bars), to_png(heat)};

  lines.series[0].y[77'777] = bars.series[0].values[77'777] = heat.values[77'777] = 2;
  const std::vector<Chart> peaked{lines, bars, heat};
  for (std::size_t index = 0; index < peaked.size(); ++index) {
    CHECK((to_png(peaked[index]) != flat[index]));
    CHECK(to_svg(peaked[index]).size() < 200'000);
  }
}

}  // namespace hccl_diag::chart
