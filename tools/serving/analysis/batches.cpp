#include "serving/analysis/batches.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

namespace hccl_diag::serving {
namespace {

using Kind = BatchEvent::Kind;

std::string_view schedule_name_in(const Recording& recording) {
  if (recording.any_event_named("BatchSchedule")) return "BatchSchedule";
  return recording.any_event_named("batchFrameworkProcessing") ? "batchFrameworkProcessing" : "Schedule";
}

std::optional<Kind> batch_kind_of(std::string_view name, std::string_view schedule_name) {
  if (name == schedule_name || name == "batchFrameworkProcessing") return Kind::schedule;
  if (name == "modelExec" || name == "Execute" || name == "modelRunnerExec") return Kind::exec;
  if (name == "preprocess") return Kind::preprocess;
  if (name == "forward") return Kind::forward;
  if (name == "specDecoding") return Kind::draft;
  return std::nullopt;
}

/// Hashes and compares events by the requests they name and, `WithFields`, by what they say about them.
template <bool WithFields>
struct ByEntries {
  std::size_t operator()(const Event* event) const {
    std::size_t hash = 0;
    for (const Entry& entry : event->entries) {
      hash = hash * 1'000'003 + entry.request + 1;
      if (WithFields && entry.fields != nullptr) hash ^= std::hash<std::string_view>{}(entry.fields->json_after_id);
    }
    return hash;
  }

  bool operator()(const Event* left, const Event* right) const {
    return std::ranges::equal(left->entries, right->entries, [](const Entry& a, const Entry& b) {
      if (a.request != b.request) return false;
      if (!WithFields || a.fields == b.fields) return true;
      return a.fields != nullptr && b.fields != nullptr && a.fields->json_before_id == b.fields->json_before_id &&
             a.fields->json_after_id == b.fields->json_after_id;
    });
  }
};

template <bool WithFields>
class EntryNumbering {
 public:
  std::uint32_t number_of(const Event& event) {
    return numbers_.try_emplace(&event, static_cast<std::uint32_t>(numbers_.size())).first->second;
  }

 private:
  std::unordered_map<const Event*, std::uint32_t, ByEntries<WithFields>, ByEntries<WithFields>> numbers_;
};

Phase apparent_phase(const Event& event) {
  const auto lacks_iter = [](const Entry& entry) { return !entry.iter(); };
  const auto is_first = [](const Entry& entry) { return entry.iter() == 0; };
  if (std::ranges::any_of(event.entries, lacks_iter) || std::ranges::all_of(event.entries, is_first)) {
    return Phase::prefill;
  }
  return std::ranges::none_of(event.entries, is_first) ? Phase::decode : Phase::unknown;
}

/// Marks the batches whose phase is not their node's role. A decode node's first step on a request looks like a
/// prefill, so the last such batch there is accepted.
void mark_batches_of_other_role(const Recording& recording, std::vector<BatchEvent>& events) {
  std::set<std::tuple<std::uint32_t, std::string_view, std::uint32_t>> kept_on_decode_node;
  for (auto batch = events.rbegin(); batch != events.rend(); ++batch) {
    const Event& event = *batch->event;
    const Phase role = recording.processes[event.process].role;
    if (role == Phase::unknown) continue;
    const Phase phase = apparent_phase(event);
    batch->fits_role = phase == role || (role == Phase::decode && phase == Phase::prefill &&
                                         kept_on_decode_node.emplace(event.process, event.name, batch->list).second);
  }
}

/// Numbers the schedule events and gives each other event the number of the latest one with its key.
void number_by_key(std::vector<BatchEvent>& events) {
  std::vector<const Event*> formed_by(events.size());
  std::vector<std::int64_t> batch_of_key(events.size());
  std::int64_t count = 0;
  for (BatchEvent& batch : events) {
    const bool is_schedule = batch.kind == Kind::schedule;
    if (is_schedule) formed_by[batch.key] = batch.event;
    if (is_schedule && batch.fits_role) batch_of_key[batch.key] = ++count;
    batch.formed_by = formed_by[batch.key];
    if (batch.fits_role && (is_schedule || !batch.event->entries.empty())) batch.batch_id = batch_of_key[batch.key];
  }
}

/// An event that names no request belongs to the batch that its process runs next, if that is formed already.
void number_by_next_event(const Recording& recording, std::vector<BatchEvent>& events) {
  std::vector<const BatchEvent*> next_in_process(recording.processes.size());
  for (auto batch = events.rbegin(); batch != events.rend(); ++batch) {
    const BatchEvent*& next = next_in_process[batch->event->process];
    if (batch->batch_id != 0) {
      next = &*batch;
    } else if (batch->fits_role && next != nullptr && next->formed_by->start <= batch->event->start) {
      batch->batch_id = next->batch_id;
    }
  }
}

/// An event that still has no batch belongs to the latest one of its process or its parent, or else of any scheduler.
void number_by_scheduler(const Recording& recording, std::vector<BatchEvent>& events) {
  std::map<std::pair<std::string_view, std::int64_t>, std::int64_t> latest_of_scheduler;
  std::int64_t latest = 0;
  for (BatchEvent& batch : events) {
    if (!batch.fits_role) continue;
    const Process& process = recording.processes[batch.event->process];
    if (batch.kind == Kind::schedule) latest = latest_of_scheduler[{process.host, process.pid}] = batch.batch_id;
    if (batch.batch_id != 0) continue;
    auto scheduler = latest_of_scheduler.find({process.host, process.pid});
    if (scheduler == latest_of_scheduler.end() && process.parent_pid) {
      scheduler = latest_of_scheduler.find({process.host, *process.parent_pid});
    }
    batch.batch_id = scheduler != latest_of_scheduler.end() ? scheduler->second : latest;
  }
}

constexpr int max_draft_length = 256;

/// The counts are keyed by the engine's ids, which may be a request's id with a suffix after a dash.
std::map<std::string, double, std::less<>> accepted_counts(const Event* verification) {
  std::map<std::string, double, std::less<>> counts;
  const Value* by_request = verification == nullptr ? nullptr : verification->find("spec_decode_accepted_by_req");
  if (by_request == nullptr) return counts;
  for (const auto& [id, count] : counts_of(*by_request)) {
    counts[id] = count;
    for (std::size_t dash = id.find('-'); dash != std::string::npos; dash = id.find('-', dash + 1)) {
      counts.emplace(id.substr(0, dash), count);
    }
  }
  return counts;
}

std::vector<Draft::Outcome> outcomes_of(const Recording& recording, const Event& draft, const Event* verification) {
  const auto counts = accepted_counts(verification);
  std::vector<Draft::Outcome> outcomes;
  for (const Entry& entry : draft.entries) {
    Draft::Outcome& outcome = outcomes.emplace_back();
    if (const EntryFields* fields = entry.fields) {
      outcome.drafted = static_cast<double>(fields->drafted_tokens.value_or(fields->scheduled_tokens.value_or(0)));
    }
    const auto count = counts.find(recording.requests[entry.request].text);
    if (verification != nullptr) outcome.accepted = count == counts.end() ? 0 : count->second;
  }
  return outcomes;
}

}  // namespace

BatchSizes BatchEvent::sizes() const {
  BatchSizes sizes;
  for (std::size_t position = 0; position < event->entries.size(); ++position) {
    const Entry& entry = event->entries[position];
    Phase phase = entry.phase();
    if (phase == Phase::unknown && formed_by != nullptr) phase = formed_by->entries[position].phase();
    if (entry.fields == nullptr) phase = event->stated_phase();
    if (phase == Phase::unknown) continue;
    ++(phase == Phase::prefill ? sizes.prefills : sizes.decodes);
    if (entry.fields == nullptr) continue;
    (phase == Phase::prefill ? sizes.prefill_tokens : sizes.decode_tokens) +=
        static_cast<double>(entry.fields->scheduled_tokens.value_or(0));
  }
  return sizes;
}

bool Batches::count_tokens() const {
  return std::ranges::any_of(events, [](const BatchEvent& batch) { return batch.sizes().prefill_tokens > 0; });
}

Batches find_batches(const Recording& recording) {
  Batches batches{.schedule_name = schedule_name_in(recording)};
  EntryNumbering<false> keys;
  EntryNumbering<true> lists;
  for (const Event& event : recording.events) {
    if (const std::optional<Kind> kind = batch_kind_of(event.name, batches.schedule_name)) {
      batches.events.push_back(
          {.event = &event, .kind = *kind, .key = keys.number_of(event), .list = lists.number_of(event)});
    }
  }
  mark_batches_of_other_role(recording, batches.events);
  number_by_key(batches.events);
  number_by_next_event(recording, batches.events);
  number_by_scheduler(recording, batches.events);
  return batches;
}

std::optional<double> Draft::accepted_ratio() const {
  double accepted = 0;
  double drafted = 0;
  for (const Outcome& outcome : outcomes) {
    accepted += outcome.accepted.value_or(0);
    drafted += outcome.accepted ? outcome.drafted : 0;
  }
  return drafted > 0 ? std::optional(accepted / drafted) : std::nullopt;
}

std::vector<double> Draft::accepted_ratio_by_position() const {
  std::vector<double> ratios;
  for (int position = 0; position < max_draft_length; ++position) {
    double accepted = 0;
    double drafted = 0;
    for (const Outcome& outcome : outcomes) {
      accepted += outcome.accepted > position ? 1 : 0;
      drafted += outcome.accepted && outcome.drafted > position ? 1 : 0;
    }
    if (drafted == 0) break;
    ratios.push_back(accepted / drafted);
  }
  return ratios;
}

std::vector<Draft> find_drafts(const Recording& recording, const Batches& batches) {
  std::vector<Draft> drafts;
  std::vector<std::vector<const BatchEvent*>> runs_of_source(recording.sources.size());
  for (const BatchEvent& batch : batches.events) {
    std::vector<const BatchEvent*>& runs = runs_of_source[batch.event->source];
    if (batch.event->name == "modelExec") runs.push_back(&batch);
    if (batch.kind != BatchEvent::Kind::draft) continue;
    const auto ended = std::find_if(runs.rbegin(), runs.rend(),
                                    [&](const BatchEvent* run) { return run->event->end <= batch.event->start; });
    drafts.push_back({.batch = &batch, .previous_run = ended == runs.rend() ? nullptr : *ended});
  }

  std::vector<const Event*> next_verification(recording.processes.size());
  auto draft = drafts.rbegin();
  for (auto batch = batches.events.rbegin(); draft != drafts.rend(); ++batch) {
    const Event*& verification = next_verification[batch->event->process];
    if (batch->event->name == "modelRunnerExec") verification = batch->event;
    if (draft->batch == &*batch) (draft++)->outcomes = outcomes_of(recording, *batch->event, verification);
  }
  return drafts;
}

}  // namespace hccl_diag::serving
