#pragma once

#include <string_view>

namespace hccl_diag::test {

/// Reads the bytes as a segment and as a crash ring. Neither reader refuses anything, so it returns true.
bool fuzz_capture(std::string_view bytes);

}  // namespace hccl_diag::test
