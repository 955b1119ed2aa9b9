#pragma once

#include <cstddef>
#include <functional>

namespace hccl_diag {

/// The number of cores this process may run on.
std::size_t available_cores();

/// Calls `work(0)` to `work(count - 1)` on all cores, starting them in that order. After an exception no further call
/// starts, and the exception of the lowest index is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// Like `parallel_for`, but each call returns a step that finishes its work. Those steps run one at a time and in the
/// order of their indices, so results can be merged as they come, with one per core in memory.
void parallel_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& work);

}  // namespace hccl_diag
