// Text and numbers as people save and type them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/saved_text/words.hpp"

namespace hccl_diag {

/// Converts a file's bytes to UTF-8 with "\n" line ends, as `to_plain_utf8` does. Throws an `Error` that names
/// `source`.
std::string decode_text(std::string bytes, const std::filesystem::path& source, const std::string& declared = {});

/// Reads a number as a spreadsheet shows it, such as "1,234.5" or "1 234,5". `decimal_mark` is '.' or ','; the other,
/// a space or an apostrophe may separate groups of three digits.
std::optional<double> parse_written_number(std::string_view text, char decimal_mark);

}  // namespace hccl_diag
