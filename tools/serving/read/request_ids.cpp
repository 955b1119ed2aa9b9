#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "io/input/text.hpp"
#include "io/output/json_writer.hpp"
#include "serving/read/load.hpp"

namespace hccl_diag::serving {
namespace {

/// Maps the engine's id of a request to the client's.
using Links = std::unordered_map<std::string_view, std::string_view>;

Links take_links(EventFile& file) {
  Links links;
  std::erase_if(file.events, [&](const Event& event) {
    const Value* client_id = event.find("from");
    const Value* engine_id = client_id == nullptr ? nullptr : event.find("to");
    if (engine_id != nullptr) links[plain_id(engine_id->text)] = plain_id(client_id->text);
    return engine_id != nullptr;
  });
  return links;
}

/// Workers record no link events, so they use those of their scheduler.
class LinkDirectory {
 public:
  explicit LinkDirectory(std::vector<EventFile>& files) {
    for (EventFile& file : files) of_file_.push_back(take_links(file));
    for (std::size_t index = 0; index < files.size(); ++index) {
      const EventFile& file = files[index];
      if (of_file_[index].empty() || file.events.empty()) continue;
      of_process_[{file.source.host, file.events.back().pid}].emplace_back(&file.source, &of_file_[index]);
      of_all_.insert(of_file_[index].begin(), of_file_[index].end());
    }
    // Each scheduler counts from 0, so numbers alone do not tell whose they are.
    if (std::ranges::all_of(of_all_, [](const auto& link) { return parse_integer(link.first).has_value(); })) {
      of_all_.clear();
    }
  }

  const Links& links_for(const EventFile& file, std::size_t index) const {
    const bool is_worker = std::ranges::any_of(file.events, [](const Event& event) { return event.name == "forward"; });
    if (!is_worker || !of_file_[index].empty()) return of_file_[index];
    const auto parent = of_process_.find({file.source.host, file.source.parent_pid.value_or(-1)});
    if (parent == of_process_.end()) return of_all_;
    // A process that was recorded twice has a file in each recording's directory.
    for (const auto& [source, links] : parent->second) {
      if (source->path.parent_path() == file.source.path.parent_path()) return *links;
    }
    return *parent->second.front().second;
  }

 private:
  std::vector<Links> of_file_;
  std::map<std::pair<std::string_view, std::int64_t>, std::vector<std::pair<const Source*, const Links*>>> of_process_;
  Links of_all_;
};

void follow_links(std::vector<EventFile>& files) {
  const LinkDirectory directory(files);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const Links& links = directory.links_for(files[index], index);
    for (std::string_view& id : files[index].ids) {
      if (const auto link = links.find(id); link != links.end()) id = link->second;
    }
  }
}

std::unordered_set<std::string_view> ids_seen_on_arrival(const std::vector<EventFile>& files) {
  std::unordered_set<std::string_view> ids;
  for (const EventFile& file : files) {
    for (const Event& event : file.events) {
      if (event.name != "httpReq" && event.name != "tokenize") continue;
      for (const Entry& entry : event.entries) ids.insert(file.ids[entry.request]);
    }
  }
  return ids;
}

std::string_view without_suffix(std::string_view id, const std::unordered_set<std::string_view>& originals) {
  for (std::string_view prefix = id;; prefix = prefix.substr(0, prefix.rfind('-'))) {
    if (originals.contains(prefix)) return prefix;
    if (prefix.rfind('-') == std::string_view::npos) return id;
  }
}

}  // namespace

std::vector<RequestName> resolve_request_ids(std::vector<EventFile>& files) {
  follow_links(files);
  const std::unordered_set<std::string_view> originals = ids_seen_on_arrival(files);

  std::vector<RequestName> names;
  std::unordered_map<std::string_view, RequestId> numbers;
  StringSink scratch;
  for (EventFile& file : files) {
    std::vector<RequestId> number_of_id;
    for (const std::string_view id : file.ids) {
      const auto [known, is_new] = numbers.try_emplace(without_suffix(id, originals), names.size());
      if (is_new) {
        JsonWriter(scratch, JsonStyle::trace).value(known->first);
        names.push_back({std::string(known->first), scratch.take()});
      }
      number_of_id.push_back(known->second);
    }
    for (const Event& event : file.events) {
      for (Entry& entry : event.entries) entry.request = number_of_id[entry.request];
    }
  }
  return names;
}

}  // namespace hccl_diag::serving
