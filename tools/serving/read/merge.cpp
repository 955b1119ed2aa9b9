#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "io/input/text.hpp"
#include "serving/read/load.hpp"

namespace hccl_diag::serving {
namespace {

std::string_view mindie_batch_type(const Event& event) {
  if (event.find("batchType") == nullptr) return {};
  constexpr std::array<std::string_view, 6> names = {"Prefill", "Decode", "Extend", "Mixed", "Other", "Dummy"};
  const double number = event.number("batchType").value_or(-1);
  return number >= 0 && number < names.size() ? names[static_cast<std::size_t>(number)] : "Other";
}

std::string_view stated_or_apparent_batch_type(const Event& event) {
  if (const std::string_view stated = event.text("batch_type"); !stated.empty()) return stated;
  const bool prefills = std::ranges::any_of(event.entries, [](const Entry& entry) { return entry.iter() == 0; });
  const bool decodes = std::ranges::any_of(event.entries, [](const Entry& entry) { return entry.iter() > 0; });
  return prefills && decodes ? "Prefill, Decode" : prefills ? "Prefill" : decodes ? "Decode" : "";
}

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

void derive_batch_types(Recording& recording) {
  std::vector<bool> source_numbers_types(recording.sources.size());
  for (const Event& event : recording.events) {
    if (event.name == "prefillRes") recording.processes[event.process].role = Phase::prefill;
    if (event.name == "decodeRes") recording.processes[event.process].role = Phase::decode;
    if (event.find("batchType") != nullptr) source_numbers_types[event.source] = true;
  }

  // A decode node counts a request's steps from 0, so the last batch that looks like its prefill is its first decode.
  std::set<std::tuple<std::uint32_t, std::string_view, std::string>> first_decodes;
  for (auto event = recording.events.rbegin(); event != recording.events.rend(); ++event) {
    if (source_numbers_types[event->source]) {
      event->batch_type = mindie_batch_type(*event);
      continue;
    }
    event->batch_type = stated_or_apparent_batch_type(*event);
    const Phase role = recording.processes[event->process].role;
    if (role == Phase::prefill && event->stated_phase() == Phase::decode) event->batch_type = "Other";
    if (role == Phase::decode && event->stated_phase() == Phase::prefill) {
      const bool is_last = first_decodes.emplace(event->process, event->name, recording.key_of(*event)).second;
      event->batch_type = is_last ? "Decode" : "Other";
    }
  }
}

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
