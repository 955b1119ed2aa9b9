// What the two backends received, sorted into the histories.
#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "bench/core/stress/history.hpp"
#include "bench/core/stress/stress.hpp"

namespace hccl_diag::bench::stress {

/// Keeps what libprofapi gets from now on.
void watch_profiler(Fault planted);
void note_profiler_starting();
void note_profiler_stopped();

/// These return a breach, or nothing.
std::string sort_records(std::deque<History>& histories);
std::string read_capture(const std::filesystem::path& directory, std::deque<History>& histories);

}  // namespace hccl_diag::bench::stress
