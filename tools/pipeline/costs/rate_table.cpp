#include "pipeline/costs/rate_table.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::uint64_t max_table_bytes = 16 * mebibyte;

/// Past the last measured size, a converting load into L1 repeats the pattern of the last this many bytes.
constexpr double conversion_period = 32768;

struct Point {
  double x;
  double y;
};

/// Interpolates between measured points. The arithmetic is msKPP's, operation for operation, so that cycles agree.
class MeasuredCurve final : public RateCurve {
 public:
  MeasuredCurve(RateKind kind, std::string_view key, std::vector<Point> points)
      : points_(std::move(points)), periodic_(key == "GM_TO_L1_TRANS") {
    if (kind == RateKind::move) {
      for (Point& point : points_) point.y = to_bytes_per_cycle(point.y);
    }
    beyond_ = points_.back().y;
    if (kind == RateKind::repeat || kind == RateKind::vector) {
      for (const Point& point : points_) beyond_ = std::max(beyond_, point.y);
    }
  }

  double at(double x, double /*element_bytes*/) const override {
    const double last = points_.back().x;
    if (periodic_ && x > last) x -= (std::floor((x - last) / conversion_period) + 1) * conversion_period;
    if (x >= last) return beyond_;
    if (x <= points_.front().x) return points_.front().y;
    const auto above = std::upper_bound(points_.begin(), points_.end(), x,
                                        [](double wanted, const Point& point) { return wanted < point.x; });
    const Point& below = above[-1];
    return ((x - below.x) * above->y + (above->x - x) * below.y) / (above->x - below.x);
  }

 private:
  std::vector<Point> points_;
  bool periodic_;
  double beyond_;
};

/// Removes the next cell from `line`, whichever separator and quotes a spreadsheet gave it.
std::string_view take_cell(std::string_view& line, std::string_view separators) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(separators)));
  const std::string_view cell = line.substr(0, line.find_first_of(separators));
  line.remove_prefix(cell.size());
  return cell;
}

Point parse_point(std::string_view text) {
  const std::size_t colon = text.find(':');
  std::string rate(colon == std::string_view::npos ? "" : text.substr(colon + 1));
  std::replace(rate.begin(), rate.end(), ',', '.');
  const std::optional<double> x = parse_real(text.substr(0, colon));
  const std::optional<double> y = parse_real(rate);
  if (!x || !y || !std::isfinite(*x) || !std::isfinite(*y)) fail("\"{}\" is not a point, written x:y", text);
  if (*y <= 0) fail("the rate in \"{}\" must be above 0", text);
  return {*x, *y};
}

std::vector<Point> parse_points(std::string_view rest) {
  std::vector<Point> points;
  while (!rest.empty()) {
    // A comma may be a decimal mark here, so it separates only at the ends of a cell.
    std::string_view cell = take_cell(rest, " \t;|\"");
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(',')));
    cell = cell.substr(0, cell.find_last_not_of(',') + 1);
    if (cell.empty()) continue;
    const Point point = parse_point(cell);
    if (!points.empty() && point.x <= points.back().x)
      fail("x must rise from point to point, but does not at \"{}\"", cell);
    points.push_back(point);
  }
  if (points.empty()) fail("the curve has no points");
  return points;
}

/// In the order of `RateKind`.
constexpr std::string_view table_units[][2] = {
    {"bytes", "GiB/s"}, {"repeat", "GiB/s"}, {"m*k*n", "bytes/cycle"}, {"elements", "bytes/cycle"}};

void add_line(Rates& rates, std::string_view line) {
  const auto next_cell = [&] { return trimmed(take_cell(line, " \t;,|\"")); };
  const std::string_view first = next_cell();
  if (first.empty() || first.starts_with('#')) return;
  const std::optional<RateKind> kind = parse_rate_kind(first);
  if (!kind) {
    const bool is_title = rates.curves.empty() && line.find("/s") == std::string_view::npos &&
                          line.find("/cycle") == std::string_view::npos;
    if (is_title) return;
    fail("unknown kind \"{}\"; use move, repeat, cube or vector", first);
  }

  std::string key(next_cell());
  for (char& letter : key) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const std::string_view unit : table_units[static_cast<std::size_t>(*kind)]) {
    const std::string_view written = next_cell();
    if (!equal_ignoring_case(written, unit)) fail("expected the unit \"{}\" for {}, not \"{}\"", unit, key, written);
  }
  const Rates::Entry entry{*kind, std::make_shared<MeasuredCurve>(*kind, key, parse_points(line))};
  if (!rates.curves.try_emplace(key, entry).second) fail("{} has a curve already", key);
}

}  // namespace

Rates read_rate_table(const std::filesystem::path& path) {
  Rates rates{"the table " + path.string()};
  const std::string text = read_text(path, max_table_bytes);
  std::size_t number = 1;
  for (std::size_t begin = 0; begin < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    try {
      add_line(rates, std::string_view(text).substr(begin, end - begin));
    } catch (const Error& error) {
      fail("{}:{}: {}", path.string(), number, error.what());
    }
    begin = end + 1;
  }
  if (rates.curves.empty()) fail("{}: has no line of the form: kind, key, x unit, y unit, points", path.string());
  return rates;
}

}  // namespace hccl_diag::pipeline
