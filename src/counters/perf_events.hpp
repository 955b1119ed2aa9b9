// Events and groups in the spelling of `perf stat -e`: "{cycles,instructions}:D,page-faults:u".
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag::counters {

inline constexpr std::size_t max_events = 32;

struct PerfEvent {
  std::string name;  ///< As it was typed, without modifiers.
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  bool user = false;    ///< The modifier "u". With neither, all that is permitted is counted.
  bool kernel = false;  ///< The modifier "k".

  /// Whether it happens in the kernel alone, so that counting user mode would always give 0.
  bool happens_in_kernel() const;

  /// The name with the modifiers that narrow it.
  std::string label() const;
};

struct PerfGroupSpec {
  std::vector<PerfEvent> events;
  bool pinned = false;
};

class SpellingError : public std::runtime_error {
 public:
  explicit SpellingError(const std::string& what, std::string_view unknown = {})
      : std::runtime_error(what), unknown_event(unknown) {}

  std::string unknown_event;  ///< The name that is no event, if that was the mistake.
};

/// Throws SpellingError.
std::vector<PerfGroupSpec> parse_groups(std::string_view list);

/// Every name but the raw ones, such as "r01a2".
std::vector<std::string> event_names();

}  // namespace hccl_diag::counters
