#include "live/record/counter_options.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "counters/perf_group.hpp"
#include "counters/settings.hpp"
#include "io/error.hpp"
#include "io/input/suggestion.hpp"

namespace hccl_diag::record {
namespace {

std::vector<counters::PerfGroupSpec> groups_in(const std::string& list) {
  if (list == counters::no_counters || list == counters::thread_figures_only) return {};
  try {
    return counters::parse_groups(list);
  } catch (const counters::SpellingError& error) {
    const std::string& unknown = error.unknown_event;
    fail("--counters: {}{}", error.what(), unknown.empty() ? "" : did_you_mean(unknown, counters::event_names()));
  }
}

}  // namespace

void set_counters(const CounterOptions& options, JobEnvironment& environment, const WarningSink& warn) {
  if (options.slots) environment.set("HCCL_DIAG_COUNTER_SLOTS", std::to_string(*options.slots));
  if (options.lists.empty()) {
    if (!environment.get("HCCL_DIAG_COUNTERS").empty()) return;
    if (options.slots) fail("--counter-slots limits the events of --counters, but none are given");
    return environment.set("HCCL_DIAG_COUNTERS", std::string(counters::thread_figures_only));
  }

  std::string list = options.lists.front();
  for (std::size_t index = 1; index < options.lists.size(); ++index) list += ',' + options.lists[index];
  for (const counters::PerfGroupSpec& group : groups_in(list)) {
    const std::string& leader = group.events.front().name;
    if (options.slots && group.events.size() > *options.slots) {
      fail("--counters: the group of {} needs {} slots at once, but --counter-slots is {}", leader, group.events.size(),
           *options.slots);
    }
    const std::string why = counters::PerfGroup(group, static_cast<ThreadId>(::syscall(SYS_gettid))).why_unavailable();
    const std::string_view what = group.events.size() == 1 ? "" : "the group of ";
    if (!why.empty()) warn(fmt::format("{}{} is unavailable on this host: {}", what, leader, why));
  }
  environment.set("HCCL_DIAG_COUNTERS", list);
}

}  // namespace hccl_diag::record
