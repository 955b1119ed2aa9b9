#include "counters/settings.hpp"

#include "support/text.hpp"

namespace hccl_diag::counters {

Settings Settings::from(const Environment& environment) {
  Settings settings;
  const std::string list = environment.string("HCCL_DIAG_COUNTERS");
  if (list.empty() || list == no_counters) return settings;
  settings.enabled = true;
  try {
    if (list != thread_figures_only) settings.groups = parse_groups(list);
  } catch (const SpellingError& error) {
    environment.warn(text("HCCL_DIAG_COUNTERS: {}; only the threads' own figures are sampled", error.what()));
  }
  if (const std::uint64_t slots = environment.number("HCCL_DIAG_COUNTER_SLOTS", {1, max_events}, 0); slots != 0) {
    settings.slots = static_cast<std::uint32_t>(slots);
  }
  const auto usual = static_cast<std::uint64_t>(settings.period.count());
  settings.period = std::chrono::milliseconds(environment.number("HCCL_DIAG_COUNTER_PERIOD_MS", {1, 10'000}, usual));
  return settings;
}

}  // namespace hccl_diag::counters
