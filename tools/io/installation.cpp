#include "io/installation.hpp"

namespace hccl_diag {

std::filesystem::path installation_root() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace hccl_diag
