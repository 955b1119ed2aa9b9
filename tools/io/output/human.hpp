#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

// Quantities for people: three significant digits and a unit. NaN, a value that is not known, reads "-".

namespace hccl_diag {

/// "512 B", "1.50 KiB", "38.1 MiB".
std::string format_bytes(double bytes);

/// "850 ns", "12.3 us", "1.70 s", "2 min 5 s", "3 h 20 min".
std::string format_duration(double nanoseconds);

/// "2026-03-01 14:00:05", in local time.
std::string format_date_time(std::uint64_t nanoseconds_since_1970);

/// "18.2 GB/s", in powers of 1000 as link speeds are.
std::string format_bandwidth(double bytes_per_second);

/// 0.185 is "18.5%".
std::string format_percent(double fraction);

/// "1,234,567".
std::string format_count(std::uint64_t count);

/// "1 rank", "1,024 ranks". Give `plural` where adding an s is wrong.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

/// "0-3, 7, 9", and "0-1016 (every 8th)" for five or more at a fixed distance. Order and repeats do not matter. After
/// `max_ranges` it ends with "and 12 more".
std::string format_ranges(std::vector<std::int64_t> numbers, std::size_t max_ranges = 12);

/// "rank 5", "ranks 0-3, 7" or "no rank", from any container of integers.
template <class Range>
std::string format_ranks(const Range& ranks, std::size_t max_ranges = 12) {
  const std::string ranges = format_ranges({std::begin(ranks), std::end(ranks)}, max_ranges);
  if (ranges.empty()) return "no rank";
  return (ranges.find_first_of(" -") == std::string::npos ? "rank " : "ranks ") + ranges;
}

}  // namespace hccl_diag
