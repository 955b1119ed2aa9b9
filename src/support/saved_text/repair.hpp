// Turns files as people save them into plain UTF-8 and strict JSON. The tools use this, and so does the serving
// recorder, which reads its settings inside a job.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace hccl_diag {

/// Its message continues a sentence that begins with the file's name, as in "is empty".
class MalformedText : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

bool is_utf8(std::string_view bytes);

/// Returns `text` with U+FFFD in place of each NUL and each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Returns the text in UTF-8, without a byte-order mark and with "\n" line ends. Bytes that are not UTF-8 already are
/// converted from the `declared` encoding, or without one from that which uchardet detects. Throws `MalformedText` if
/// they cannot be, or are binary data. Readers of large files pass a faster function as `validate`.
std::string to_plain_utf8(std::string bytes, bool (*validate)(std::string_view) = is_utf8,
                          const std::string& declared = {});

/// Returns a JSON object or array without its comments and trailing commas, and with null for Python's NaN and
/// Infinity. Throws `MalformedText` for any other departure from JSON.
std::string to_strict_json(std::string_view text);

}  // namespace hccl_diag
