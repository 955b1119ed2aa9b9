#include "support/hash.hpp"

#include <xxhash.h>

namespace hccl_diag {

std::uint64_t hash_bytes(std::string_view bytes) noexcept { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace hccl_diag
