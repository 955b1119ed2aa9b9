#pragma once

#include <cstdint>
#include <string_view>

namespace hccl_diag {

/// XXH3, which gives the same value on every machine and in every release.
std::uint64_t hash_bytes(std::string_view bytes) noexcept;

}  // namespace hccl_diag
