#include "serving/read/merge.hpp"

#include <algorithm>
#include <map>

#include "io/input/text.hpp"
#include "serving/read/batch_types.hpp"
#include "serving/read/request_ids.hpp"

namespace hccl_diag::serving {
namespace {

/// An attribute such as "2+" counts the requests that enter the state with index 2.
std::optional<std::string_view> numbered_state(std::string_view key) {
  const std::int64_t number = key.ends_with('+') ? parse_integer(key.substr(0, key.size() - 1)).value_or(-1) : -1;
  if (number < 0 || number >= std::ssize(request_states)) return std::nullopt;
  return request_states[static_cast<std::size_t>(number)];
}

void spell_out_state_keys(Event& event, Arena& arena) {
  if (std::ranges::none_of(event.attributes,
                           [](const Attribute& each) { return numbered_state(each.key).has_value(); }))
    return;
  const std::span<Attribute> renamed = arena.keep_all(event.attributes);
  event.attributes = renamed;
  for (Attribute& attribute : renamed) {
    const std::optional<std::string_view> state = numbered_state(attribute.key);
    if (!state) continue;
    const std::string key = std::string(*state) + '+';
    if (event.find(key) == nullptr) attribute.key = arena.keep(key);
  }
}

/// A change of state is named after the state that the request enters.
void name_state_changes(EventFile& file) {
  const bool has_status = std::ranges::any_of(file.events, [](const Event& event) { return event.find("status"); });
  for (Event& event : file.events) {
    if (!has_status) spell_out_state_keys(event, file.arena);
    if (event.name != "ReqState") continue;
    event.domain = "RequestState";
    for (const auto& [key, value] : event.attributes) {
      if (key.ends_with('+') && value.as_number() > 0) event.name = key.substr(0, key.size() - 1);
    }
  }
}

class ProcessTable {
 public:
  explicit ProcessTable(std::vector<Process>& processes) : processes_(processes) {}

  void assign(Event& event, const Source& source) {
    const auto [known, is_new] = indexes_.try_emplace({source.host, event.pid}, processes_.size());
    if (is_new) processes_.push_back({.host = source.host, .pid = event.pid, .parent_pid = source.parent_pid});
    event.process = known->second;
    Process& process = processes_[event.process];
    process.names_requests |= source.names_requests;
    if (process.dp_rank.empty()) process.dp_rank = source.dp_rank.empty() ? event.text("dpRankId") : source.dp_rank;
  }

 private:
  std::vector<Process>& processes_;
  std::map<std::pair<std::string_view, std::int64_t>, std::uint32_t> indexes_;
};

std::vector<Event> events_in_start_order(const std::vector<EventFile>& files) {
  std::vector<std::pair<double, const Event*>> order;
  for (const EventFile& file : files) {
    for (const Event& event : file.events) order.emplace_back(event.start, &event);
  }
  std::ranges::stable_sort(order, {}, [](const auto& item) { return item.first; });
  std::vector<Event> events;
  events.reserve(order.size());
  for (const auto& [start, event] : order) events.push_back(*event);
  return events;
}

}  // namespace

Recording merge_event_files(std::vector<EventFile> files) {
  Recording recording;
  recording.requests = resolve_request_ids(files);
  ProcessTable processes(recording.processes);
  for (EventFile& file : files) {
    name_state_changes(file);
    for (Event& event : file.events) {
      event.source = static_cast<std::uint32_t>(recording.sources.size());
      processes.assign(event, file.source);
    }
    recording.sources.push_back(file.source);
    recording.arenas.push_back(std::move(file.arena));
  }
  recording.events = events_in_start_order(files);
  derive_batch_types(recording);
  return recording;
}

}  // namespace hccl_diag::serving
