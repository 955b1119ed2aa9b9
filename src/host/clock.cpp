#include "host/clock.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ctime>

#include "backends/profapi/library.hpp"
#include "hccl/hccl_diag_types.h"
#include "host/setup/settings.hpp"
#include "support/descriptor.hpp"
#include "support/loaded_library.hpp"

namespace hccl_diag::api {
namespace {

std::uint64_t nanoseconds_of(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

/// The processor's counter costs less than half of clock_gettime.
ClockFunction own_clock() {
#if defined(__aarch64__)
  return [] {
    Time ticks;
    asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
  };
#else
#if defined(__x86_64__)
  // The kernel lists the counter only while it ticks steadily and alike on all cores.
  const Descriptor sources("/sys/devices/system/clocksource/clocksource0/available_clocksource", O_RDONLY);
  if (sources.read_from(0, 4096).value_or("").find("tsc ") != std::string::npos) {
    return [] { return Time{__builtin_ia32_rdtsc()}; };
  }
#endif
  return [] { return nanoseconds_of(CLOCK_MONOTONIC_RAW); };
#endif
}

ClockFunction best_clock() {
  std::string unused_problem;
  if (const auto profiler = profapi::Library::load(unused_problem)) return profiler->clock;
  if (Settings::asks_for_capture(Environment())) return own_clock();
  return [] { return Time{0}; };
}

}  // namespace

Time choose_clock_and_read() {
  ClockFunction unchosen = choose_clock_and_read;
  try {
    chosen_clock.compare_exchange_strong(unchosen, best_clock());
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return now();
}

void prefer_clock(ClockFunction of_hccl) {
  if (is_clock_chosen()) return;
  // HCCL's clock gives 0 without libprofapi, and an error code if it cannot tell the chip.
  const bool gives_time = of_hccl != nullptr && (of_hccl() > HCCL_E_RESERVED);
  if (!gives_time && LoadedLibrary::find(profapi::library_name)) return;
  ClockFunction unchosen = choose_clock_and_read;
  chosen_clock.compare_exchange_strong(unchosen, gives_time ? of_hccl : own_clock());
}

bool is_clock_our_own() { return chosen_clock == own_clock(); }

// The thread may be preempted between two readings, so the try whose readings lie closest together is used.
Anchor take_anchor() {
  Anchor best;
  std::uint64_t best_span = UINT64_MAX;
  for (int tries = 0; tries < 3; ++tries) {
    const std::uint64_t before = nanoseconds_of(CLOCK_MONOTONIC);
    const Time ticks = now();
    const std::uint64_t wall = nanoseconds_of(CLOCK_REALTIME);
    const std::uint64_t span = nanoseconds_of(CLOCK_MONOTONIC) - before;
    if (span < best_span) best = {ticks, wall, before + span / 2};
    best_span = std::min(best_span, span);
  }
  return best;
}

}  // namespace hccl_diag::api
