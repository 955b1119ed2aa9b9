#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/saved_text/repair.hpp"

namespace hccl_diag {

/// Returns the bytes in the first character of `text`, or 0 if it does not start with valid UTF-8.
std::size_t utf8_character_size(std::string_view text);

/// Returns the characters of `text`, with U+FFFD for each byte that is not UTF-8.
std::u32string code_points(std::string_view text);

/// Counts the columns that `text` fills in a terminal, where Chinese characters take two.
std::size_t display_width(std::string_view text);

/// Returns `text`, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace hccl_diag
