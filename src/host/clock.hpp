// The process's one clock. It is chosen when first read and never changes: libprofapi's, else our own if a capture is
// asked for, else one that always reads 0. Reading libprofapi's clock fixes that library's own choice of source, so
// nothing may read ours before the job has called us.
#pragma once

#include <atomic>

#include "events/process.hpp"

namespace hccl_diag::api {

using ClockFunction = Time (*)();

Time choose_clock_and_read();
inline constinit std::atomic<ClockFunction> chosen_clock = choose_clock_and_read;

inline Time now() { return chosen_clock.load(std::memory_order_acquire)(); }

inline bool is_clock_chosen() { return chosen_clock.load(std::memory_order_relaxed) != choose_clock_and_read; }

/// Chooses the clock for observe mode, unless one is chosen already. It takes HCCL's if that is not null and gives a
/// time. Otherwise it chooses as usual, but uses libprofapi only if the job has loaded it.
void prefer_clock(ClockFunction of_hccl);

/// Whether the clock can be read without calling another library.
bool is_clock_our_own();

Anchor take_anchor();

}  // namespace hccl_diag::api
