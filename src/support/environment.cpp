#include "support/environment.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "support/text.hpp"

namespace hccl_diag {
namespace {

/// Without surrounding blanks, in lower case.
std::string normalised(std::string_view value) {
  constexpr std::string_view blanks = " \t\r\n";
  value.remove_prefix(std::min(value.find_first_not_of(blanks), value.size()));
  std::string result(value.substr(0, value.find_last_not_of(blanks) + 1));
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::optional<std::uint64_t> parse_number(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> parse_bytes(std::string_view value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::optional<std::uint64_t> number = parse_number(value.substr(0, digits));
  const std::string unit = normalised(value.substr(digits));
  if (!number || unit.empty() || unit == "b") return number;

  const std::size_t power = std::string_view("kmg").find(unit[0]);
  const std::string_view ending = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || !(ending.empty() || ending == "b" || ending == "ib")) return std::nullopt;
  const std::size_t shift = 10 * (power + 1);
  if (*number > UINT64_MAX >> shift) return std::nullopt;
  return *number << shift;
}

std::string_view shortened(std::string_view value) { return value.substr(0, 60); }

}  // namespace

Environment::Environment() : Environment([](const char* name) { return std::getenv(name); }, hccl_diag::warn) {}

std::string Environment::string(const char* name) const {
  const char* value = lookup_(name);
  return value == nullptr ? "" : value;
}

std::uint64_t Environment::number(const char* name, Range range, std::uint64_t fallback) const {
  return checked(name, parse_number, range, fallback);
}

std::uint64_t Environment::bytes(const char* name, Range range, std::uint64_t fallback) const {
  return checked(name, parse_bytes, range, fallback);
}

std::uint64_t Environment::checked(const char* name, std::optional<std::uint64_t> (*parse)(std::string_view),
                                   Range range, std::uint64_t fallback) const {
  const std::string value = string(name);
  if (value.empty()) return fallback;
  const std::optional<std::uint64_t> number = parse(normalised(value));
  if (number && *number >= range.least && *number <= range.most) return *number;
  warn_(text("{}=\"{}\" is not a number from {} to {}; using {}", name, shortened(value), range.least, range.most,
             fallback));
  return fallback;
}

std::size_t Environment::choice(const char* name, std::initializer_list<std::string_view> words) const {
  const std::string value = string(name);
  if (value.empty()) return 0;
  const auto* found = std::find(words.begin(), words.end(), normalised(value));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());

  std::string known;
  for (const std::string_view word : words) known.append(known.empty() ? "" : ", ").append(word);
  warn_(text("{}=\"{}\" is none of {}; using {}", name, shortened(value), known, *words.begin()));
  return 0;
}

std::optional<std::uint32_t> Environment::first_number(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    const std::optional<std::uint64_t> number = parse_number(string(name));
    if (number && *number < UINT32_MAX) return static_cast<std::uint32_t>(*number);
  }
  return std::nullopt;
}

}  // namespace hccl_diag
