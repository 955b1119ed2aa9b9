#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hccl_diag {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// The length of the well-formed UTF-8 character that `text` starts with, or 0.
std::size_t utf8_character_size(std::string_view text);

/// `text` with U+FFFD in place of each NUL and each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// The characters of `text`, with U+FFFD for each byte that is not UTF-8.
std::u32string code_points(std::string_view text);

/// The columns that `text` fills in a terminal, where Chinese characters take two.
std::size_t display_width(std::string_view text);

/// `text`, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace hccl_diag
