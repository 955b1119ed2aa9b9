#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hccl_diag {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Returns the bytes in the first character of `text`, or 0 if it does not start with valid UTF-8.
std::size_t utf8_character_size(std::string_view text);

/// Returns `text` with U+FFFD in place of each NUL and each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Returns the characters of `text`, with U+FFFD for each byte that is not UTF-8.
std::u32string code_points(std::string_view text);

/// Counts the columns that `text` fills in a terminal, where Chinese characters take two.
std::size_t display_width(std::string_view text);

/// Returns `text`, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace hccl_diag
