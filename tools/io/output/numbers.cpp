#include "io/output/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hccl_diag {
namespace {

/// Writes a point and `decimals` digits.
char* append_fraction(char* out, std::uint64_t fraction, int decimals) {
  *out = '.';
  for (int digit = decimals; digit > 0; --digit, fraction /= 10) out[digit] = static_cast<char>('0' + fraction % 10);
  return out + decimals + 1;
}

/// `out` must have room for 32 bytes.
char* append_double(char* out, double number) {
  char* const limit = out + 32;
  if (std::isnan(number)) return std::copy_n("nan", 3, out);
  const double size = std::fabs(number);
  if (size != 0 && (size < 1e-4 || size >= 1e16)) {
    return std::to_chars(out, limit, number, std::chars_format::scientific).ptr;
  }
  // Most measured values have at most six decimals, and integer arithmetic writes those faster. The result has at most
  // 15 digits and reads back as the same number, so it is also the shortest form.
  if (size < 1e9) {
    const auto millionths = static_cast<std::uint64_t>(std::llrint(size * 1e6));
    if (static_cast<double>(millionths) / 1e6 == size) {
      if (std::signbit(number)) *out++ = '-';
      out = append_fraction(std::to_chars(out, limit, millionths / 1'000'000).ptr, millionths % 1'000'000, 6);
      while (out[-1] == '0' && out[-2] != '.') --out;
      return out;
    }
  }
  char* end = std::to_chars(out, limit, number, std::chars_format::fixed).ptr;
  return std::find(out, end, '.') == end ? std::copy_n(".0", 2, end) : end;
}

}  // namespace

void write_number(Sink& out, double number) { out.release(append_double(out.claim(), number)); }

std::string number_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), append_double(text.data(), number)};
}

void write_thousandths(Sink& out, std::int64_t thousandths) {
  if (thousandths < 0) out.put('-');
  const auto bits = static_cast<std::uint64_t>(thousandths);
  const std::uint64_t size = thousandths < 0 ? 0 - bits : bits;
  write_number(out, size / 1000);
  out.release(append_fraction(out.claim(), size % 1000, 3));
}

double round_to(double number, int decimals) {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (!(std::fabs(number) < 1e16)) return number;
  const double scale = powers.at(static_cast<std::size_t>(decimals));
  const double scaled = number * scale;
  const double nearest = std::rint(scaled);
  if (std::fabs(scaled) < 1e12 && std::fabs(scaled - nearest) < 0.499) return nearest / scale;

  // Near a tie, the rounding error of the multiplication could change the result, so round through exact decimal text.
  std::array<char, 48> text{};
  const char* end = std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, decimals).ptr;
  std::from_chars(text.data(), end, number);
  return number;
}

}  // namespace hccl_diag
