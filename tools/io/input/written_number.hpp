#pragma once

#include <optional>
#include <string_view>

namespace hccl_diag {

/// Reads a number as a spreadsheet shows it, such as "1,234.5" or "1 234,5". `decimal_mark` is '.' or ','; the other,
/// a space or an apostrophe may separate groups of three digits.
std::optional<double> parse_written_number(std::string_view text, char decimal_mark);

}  // namespace hccl_diag
