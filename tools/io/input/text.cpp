#include "io/input/text.hpp"

#include "io/error.hpp"
#include "io/input/json.hpp"
#include "support/saved_text/repair.hpp"

namespace hccl_diag {
namespace {

bool remove_leading(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_group_separator(std::string_view& text, char decimal_mark) {
  for (const char* separator : {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F"}) {
    if (remove_leading(text, separator)) return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::string decode_text(std::string bytes, const std::filesystem::path& source, const std::string& declared) {
  try {
    return to_plain_utf8(
        std::move(bytes), [](std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); },
        declared);
  } catch (const MalformedText& problem) {
    fail("{}: {}", source.string(), problem.what());
  }
}

std::optional<double> parse_written_number(std::string_view text, char decimal_mark) {
  const std::string narrow = half_width(text);
  text = narrow;
  std::string plain = remove_leading(text, "-") || remove_leading(text, "\u2212") ? "-" : "";
  if (plain.empty()) remove_leading(text, "+");

  const std::string_view first_group = take_digits(text);
  plain += first_group;
  while (remove_group_separator(text, decimal_mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3 || first_group.empty() || first_group.size() > 3 || first_group[0] == '0')
      return std::nullopt;
    plain += group;
  }
  if (remove_leading(text, {&decimal_mark, 1})) plain.append(".").append(take_digits(text));
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  return parse_real(plain.append(text));
}

}  // namespace hccl_diag
