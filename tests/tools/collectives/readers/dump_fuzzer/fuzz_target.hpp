#pragma once

#include <string_view>

namespace hccl_diag::test {

/// Takes the bytes as the dump of ranks 0 and 1, and diagnoses that job. Returns false if they were refused with an
/// `Error`. Any other exception, a crash or a sanitizer's report is a fault of ours.
bool analyse_as_dump(std::string_view bytes);

}  // namespace hccl_diag::test
