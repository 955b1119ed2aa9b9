#include "io/error.hpp"

#include <cerrno>
#include <system_error>

namespace hccl_diag {

void fail_with_errno(const std::filesystem::path& path, std::string_view action) {
  const std::error_code cause(errno, std::generic_category());
  fail("{}: cannot {}: {}", path.string(), action, cause.message());
}

}  // namespace hccl_diag
