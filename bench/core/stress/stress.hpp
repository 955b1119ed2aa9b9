#pragma once

#include <cstdint>
#include <string_view>

namespace hccl_diag::bench::stress {

/// A fault to plant between the library and the checker, which shows that the checker can fail.
enum class Fault { none, lose, repeat, reorder, late };

/// Throws on an unknown name.
Fault fault_named(std::string_view name);

/// Runs rounds, each in a process of its own with settings drawn from the seed. Returns 1 at the first breach.
int run(double seconds, std::uint64_t seed, Fault fault);

}  // namespace hccl_diag::bench::stress
