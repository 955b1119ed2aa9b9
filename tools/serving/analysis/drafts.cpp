#include "serving/analysis/drafts.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace hccl_diag::serving {
namespace {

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
