#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// Removes white space from both ends, including no-break and ideographic spaces.
std::string_view trimmed(std::string_view text);

/// Puts ASCII in place of the full-width digits, letters and brackets that Chinese input methods type.
std::string half_width(std::string_view text);

/// These two treat only the letters of ASCII as having a case.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// These return the value if all of `text` is one decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace hccl_diag
