#include "serving/analysis/scheduler_state.hpp"

#include <algorithm>
#include <cctype>
#include <map>

namespace hccl_diag::serving {
namespace {

/// Returns the name of the event's queue in upper case, or empty text if the event names none.
std::string queue_named_by(const Event& event) {
  const std::optional<double> number = event.number("scope#queue");
  std::string_view name = event.text("status");
  if (name.empty()) name = event.text("scope#QueueName");
  if (name.empty() && number && *number >= 0 && *number < request_states.size()) {
    name = request_states[static_cast<std::size_t>(*number)];
  }
  std::string upper(name);
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return upper;
}

/// The stays of one request in the queues of one process.
class Stays {
 public:
  /// Some frameworks record no dequeue, so entering a queue also ends the stay in the one before.
  void enter(std::string queue, bool is_wait, double time) {
    if (!stays_.empty() && !stays_.back().end) {
      if (stays_.back().queue == queue) return;
      stays_.back().end = time;
    }
    stays_.push_back({.queue = std::move(queue), .is_wait = is_wait, .start = time});
  }

  /// The dequeue may be recorded just after the next enqueue.
  void leave(std::string_view queue, double time) {
    for (std::size_t age = 0; age < std::min<std::size_t>(2, stays_.size()); ++age) {
      Stay& stay = stays_[stays_.size() - 1 - age];
      if (stay.dequeued || !(queue.empty() || stay.queue.empty() || stay.queue == queue)) continue;
      stay.end = time;
      stay.dequeued = true;
      return;
    }
  }

  void append_waits(std::vector<Interval>& waits) const {
    for (const Stay& stay : stays_) {
      if (stay.is_wait && stay.end) waits.push_back({stay.start, *stay.end});
    }
  }

 private:
  struct Stay {
    std::string queue;
    bool is_wait = false;
    double start = 0;
    std::optional<double> end;
    bool dequeued = false;
  };

  std::vector<Stay> stays_;
};

template <class Predicate>
std::vector<QueueLength> recorded_lengths(const Recording& recording, Predicate is_sample) {
  std::vector<QueueLength> lengths;
  for (const Event& event : recording.events) {
    const std::optional<double> length = event.number("QueueSize=");
    if (length && is_sample(event)) lengths.push_back({&event, queue_named_by(event), *length});
  }
  return lengths;
}

/// Early MindIE records no lengths, only how many requests each event adds to each state.
std::vector<QueueLength> summed_lengths(const Recording& recording) {
  std::vector<QueueLength> lengths;
  std::map<std::pair<std::uint32_t, std::string_view>, double> sums;
  const auto add = [&](const Event& event, std::string_view state, double increment) {
    lengths.push_back({&event, std::string(state), sums[{event.source, state}] += increment});
  };
  for (const Event& event : recording.events) {
    if (event.name == "decodeReq") add(event, "WAITING", 1);
    for (const auto& [key, value] : event.attributes) {
      if (!key.ends_with('+') || value.kind != Value::Kind::number) continue;
      const std::string_view state = key.substr(0, key.size() - 1);
      if (state == "FINISHED" || std::ranges::count(request_states, state) != 0) add(event, state, value.number);
    }
  }
  return lengths;
}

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

std::vector<std::vector<Interval>> find_waits(const Recording& recording) {
  // By process as well, since the clocks of a prefill and a decode node need not agree.
  std::map<std::pair<RequestId, std::uint32_t>, Stays> stays;
  const bool has_queue_events = recording.any_event_named("Enqueue");
  for (const Event& event : recording.events) {
    const bool changes_state = !has_queue_events && event.domain == "RequestState";
    if (!changes_state && event.name != "Enqueue" && event.name != "Dequeue") continue;
    const std::string queue = changes_state ? std::string(event.name) : queue_named_by(event);
    const bool is_wait =
        changes_state ? queue == "WAITING" || queue == "PENDING" || queue == "SWAPPED" : !queue.starts_with("RUNNING");
    for (const Entry& entry : event.entries) {
      Stays& of_request = stays[{entry.request, event.process}];
      if (event.name == "Dequeue") {
        of_request.leave(queue, event.end);
      } else {
        of_request.enter(queue, is_wait, event.start);
      }
    }
  }
  std::vector<std::vector<Interval>> waits(recording.requests.size());
  for (const auto& [owner, of_request] : stays) of_request.append_waits(waits[owner.first]);
  return waits;
}

std::vector<QueueLength> find_queue_lengths(const Recording& recording) {
  std::vector<QueueLength> lengths = recorded_lengths(recording, [](const Event& event) {
    return event.domain == "Schedule" && event.name == "Queue" && event.find("status") != nullptr;
  });
  if (!lengths.empty()) return lengths;
  lengths = recorded_lengths(recording, [](const Event& event) {
    return event.find("status") != nullptr || event.find("scope#QueueName") != nullptr;
  });
  return lengths.empty() ? summed_lengths(recording) : lengths;
}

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
