#include "job/timing/clocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {

Time HostClock::to_job(Time time) const {
  if (lines.empty() || time == 0) return time;
  const auto since_origin = static_cast<double>(elapsed(origin, time));
  const auto next = std::ranges::upper_bound(lines.begin() + 1, lines.end(), since_origin, {}, &OffsetLine::from);
  constexpr double far = 4e18;
  const auto offset = static_cast<std::int64_t>(std::clamp(std::prev(next)->at(since_origin), -far, far));
  return time + static_cast<Time>(shift) + static_cast<Time>(offset);
}

std::optional<double> Clocks::error_bound() const {
  double bound = 0;
  for (const HostClock& clock : clocks) {
    if (!clock.error) return std::nullopt;
    bound = std::max(bound, *clock.error);
  }
  return bound;
}

double Clocks::largest_offset() const {
  double largest = 0;
  for (const HostClock& clock : clocks) {
    for (const OffsetLine& line : clock.lines) largest = std::max(largest, std::abs(clock.shift + line.offset));
  }
  return largest;
}

std::string Clocks::describe() const {
  if (clocks.size() <= 1) return "All ranks share one clock.";
  std::string text;
  if (std::ranges::any_of(clocks, [](const HostClock& clock) { return !clock.lines.empty(); })) {
    const std::optional<double> bound = error_bound();
    text = fmt::format("Aligned {} from the ops {}; offsets reach {}.", counted(clocks.size(), "clock"),
                       bound ? "to within " + format_duration(*bound) : "by an estimate that has no error bound",
                       format_duration(largest_offset()));
  }
  if (unaligned.empty()) return text;
  return fmt::format("{}{}No op links the clock of {} to the others.", text, text.empty() ? "" : " ",
                     format_ranks(unaligned));
}

}  // namespace hccl_diag::collectives
