#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

// Text as people save it, for the tools and for the libraries that read a setting file inside a job.

namespace hccl_diag {

/// Its text continues a sentence that begins with the file's name, as in "is empty".
class MalformedText : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

bool is_utf8(std::string_view bytes);

/// Turns UTF-8, UTF-16 or UTF-32 (with or without a byte-order mark), GBK or Windows-1252 into UTF-8 without a mark,
/// and CRLF and CR into "\n". Throws on binary data. Readers of large files pass a faster `validate`. Text that is
/// not UTF-8 is first tried in the encoding that an XML declaration at its start names.
std::string to_plain_utf8(std::string bytes, bool (*validate)(std::string_view) = is_utf8);

/// Drops comments and trailing commas, and turns Python's non-finite numbers into null. Throws on what is plainly not
/// JSON, or is cut short.
std::string to_strict_json(std::string_view text);

}  // namespace hccl_diag
