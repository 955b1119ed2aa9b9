#pragma once

#include <filesystem>
#include <string>

#include "support/saved_text/words.hpp"

namespace hccl_diag {

/// `to_plain_utf8` for a file: a failure is an `Error` that names `source`.
std::string decode_text(std::string bytes, const std::filesystem::path& source);

}  // namespace hccl_diag
