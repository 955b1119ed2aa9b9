#pragma once

#include <string>
#include <string_view>

namespace hccl_diag::serving {

/// Python writes two things that our JSON parser refuses: integers beyond 64 bits, such as hashes, and halves of
/// surrogate pairs. This puts the first in quotes and turns the second into U+FFFD.
std::string without_python_extensions(std::string_view json);

}  // namespace hccl_diag::serving
