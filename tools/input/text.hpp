#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag {

/// Turns UTF-8, UTF-16 or UTF-32 (with or without a byte-order mark), GBK or Windows-1252 into UTF-8 without a mark,
/// and CRLF and CR into "\n". Fails, naming `source`, on binary data.
std::string decode_text(std::string bytes, const std::filesystem::path& source);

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
