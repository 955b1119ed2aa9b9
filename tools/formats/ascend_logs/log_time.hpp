// Logs give local times without a zone. The reader counts them as if they were UTC, which is cheap, and moves them to
// this machine's zone at the end, so that they print as they were written. 0 stands for no time.
#pragma once

#include <string_view>

#include "job/period.hpp"

namespace hccl_diag::collectives::logs {

inline constexpr Time minute = 60 * second;

/// From "2025-06-19-09:28:34.062.662" at the start of `text`.
Time cann_time(std::string_view text);
/// From "Thu Oct 23 17:25:58 2025".
Time ctime_time(std::string_view text);

/// From PyTorch's "[E1023 17:25:58.123456" anywhere in `text`. It has no year: see `with_year_of`.
Time yearless_time(std::string_view text);
/// `time` in the year that brings it nearest to `reference`, if it came from `yearless_time`.
Time with_year_of(Time time, Time reference);
bool lacks_year(Time time);

Time to_epoch(Time written);
Time from_epoch(Time time);

}  // namespace hccl_diag::collectives::logs
