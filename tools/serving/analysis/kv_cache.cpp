#include "serving/analysis/kv_cache.hpp"

#include <algorithm>
#include <map>

namespace hccl_diag::serving {
namespace {

/// MindIE does not record a cache's size, so the largest number of free blocks after a release is taken for it.
void derive_usage_from_free_blocks(KvHistory& history) {
  const auto cache_of = [](const Event& event) { return std::pair(event.source, event.text("scope#dp")); };
  std::map<std::pair<std::uint32_t, std::string_view>, double> sizes;
  for (const KvChange& change : history.changes) {
    if (change.event->name != "Free") continue;
    double& size = sizes[cache_of(*change.event)];
    size = std::max(size, change.event->number("deviceBlock=").value_or(0));
  }
  for (KvChange& change : history.changes) {
    const std::optional<double> left = change.event->number("deviceBlock=");
    const double size = sizes[cache_of(*change.event)];
    if (left && size > 0 && (history.per_request || !change.state.usage)) change.state.usage = (size - *left) / size;
  }
}

}  // namespace

KvState kv_state_of(const Event& event) {
  KvState state{.total = event.number("TotalBlocks=")};
  const std::optional<double> before = event.number("FreeBlocksBefore=");
  const std::optional<double> after = event.number("FreeBlocksAfter=");
  if (after != 0) state.free = after;
  if (!state.free) state.free = event.number("FreeBlocks=");
  if (!state.free) state.free = after ? after : event.number("deviceBlock=");
  if (state.total && state.free) state.used = *state.total - *state.free;

  if (before && after) {
    state.allocated = std::max(0.0, *before - *after);
    state.freed = std::max(0.0, *after - *before);
  }
  if (const std::optional<double> change = event.number("AllocatedBlocks=")) {
    state.allocated = *change > 0 ? *change : state.allocated.value_or(0);
    state.freed = *change < 0 ? -*change : state.freed.value_or(0);
  }

  if (const std::optional<double> usage = event.number("UsagePercent=")) {
    state.usage = *usage > 1 ? *usage / 100 : *usage;
  } else if (state.used && state.total) {
    state.usage = *state.used / std::max(*state.total, 1.0);
  }
  return state;
}

KvHistory find_kv_history(const Recording& recording) {
  KvHistory history;
  bool allocates = false;
  bool counts_free_blocks = false;
  for (const Event& event : recording.events) {
    if (!event.in_kv_cache_domain() || event.name == "CacheHitRate") continue;
    history.changes.push_back({&event, kv_state_of(event)});
    allocates |= event.name == "Allocate" || event.name == "AppendSlot";
    counts_free_blocks |= event.find("deviceBlock=") != nullptr;
  }
  history.per_request = allocates && counts_free_blocks;
  if (counts_free_blocks) derive_usage_from_free_blocks(history);
  return history;
}

}  // namespace hccl_diag::serving
