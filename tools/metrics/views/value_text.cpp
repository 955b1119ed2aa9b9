#include "metrics/views/value_text.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "io/output/human.hpp"
#include "io/output/numbers.hpp"

namespace hccl_diag::metrics {
namespace {

std::int64_t nearest_whole(double value) { return static_cast<std::int64_t>(value + std::copysign(0.5, value)); }

bool write_if_whole(Sink& out, double value) {
  if (!(std::fabs(value) < 0x1p53)) return false;
  const auto whole = static_cast<std::int64_t>(value);
  if (static_cast<double>(whole) != value) return false;
  write_number(out, whole);
  return true;
}

}  // namespace

void write_exact(Sink& out, double value) {
  if (!write_if_whole(out, value)) write_number(out, value);
}

void write_rounded(Sink& out, double value) {
  if (std::fabs(value) >= 1e10) return write_exact(out, std::round(value));
  if (write_if_whole(out, value)) return;
  char* begin = out.claim();
  out.release(std::to_chars(begin, begin + Sink::max_claim, value, std::chars_format::general, 10).ptr);
}

void write_percent(Sink& out, double percent) {
  if (std::fabs(percent) >= 1e12) return write_rounded(out, percent);
  std::int64_t hundredths = nearest_whole(percent * 100);
  const bool near_a_tie = std::fabs(percent * 100 - static_cast<double>(hundredths)) > 0.49;
  if (near_a_tie) hundredths = nearest_whole(round_to(percent, 2) * 100);
  const std::int64_t size = std::abs(hundredths);
  if (hundredths < 0) out.put('-');
  write_number(out, size / 100);
  const char decimals[] = {'.', static_cast<char>('0' + size / 10 % 10), static_cast<char>('0' + size % 10)};
  out.write({decimals, sizeof decimals});
}

std::string short_value_text(double value) {
  if (std::isnan(value)) return "-";
  const double size = std::fabs(value);
  if (size == 0) return "0";
  if (size < 1000 || size >= 1e15) return fmt::format("{:.4g}", value);
  return (value < 0 ? "-" : "") + format_count(static_cast<std::uint64_t>(std::llround(size)));
}

}  // namespace hccl_diag::metrics
