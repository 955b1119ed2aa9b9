#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// Without white space at either end, no-break and ideographic spaces included.
std::string_view trimmed(std::string_view text);

/// With ASCII in place of the full-width digits, letters and brackets that Chinese input methods type.
std::string half_width(std::string_view text);

/// These two know only the letters of ASCII.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The value, if all of `text` is one decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace hccl_diag
