#include "backends/capture/format/control.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/hash.hpp"
#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

constexpr std::string_view control_prefix = "hccl-diag-control 1 ";
constexpr std::array<std::string_view, 3> level_names = {"off", "ops", "tasks"};

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

std::uint64_t hexadecimal_or_zero(std::string_view word) {
  std::uint64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number, 16);
  return number;
}

}  // namespace

std::string_view name_of(CaptureLevel level) { return level_names.at(static_cast<std::size_t>(level)); }

std::optional<CaptureLevel> level_named(std::string_view name) {
  const auto* const found = std::find(level_names.begin(), level_names.end(), name);
  if (found == level_names.end()) return std::nullopt;
  return static_cast<CaptureLevel>(found - level_names.begin());
}

std::string encode_control(const Control& control) {
  const std::string body =
      text("{}{:016x} {} {:x} ", control_prefix, control.id, name_of(control.level), control.duration_ns);
  return text("{}{:016x}\n", body, hash_bytes(body));
}

std::optional<Control> parse_control(std::string_view bytes) {
  std::string_view fields = bytes.substr(std::min(control_prefix.size(), bytes.size()));
  const Control control{.id = hexadecimal_or_zero(take_word(fields)),
                        .level = level_named(take_word(fields)).value_or(CaptureLevel::tasks),
                        .duration_ns = hexadecimal_or_zero(take_word(fields))};
  if (encode_control(control) != bytes) return std::nullopt;
  return control;
}

}  // namespace hccl_diag::capture
