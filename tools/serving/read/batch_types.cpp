#include "serving/read/batch_types.hpp"

#include <set>
#include <tuple>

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

}  // namespace hccl_diag::serving
