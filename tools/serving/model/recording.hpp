#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "serving/model/arena.hpp"
#include "serving/model/event.hpp"

namespace hccl_diag::serving {

/// Early versions of MindIE record a request's state or queue as an index into this list.
inline constexpr std::array<std::string_view, 16> request_states = {
    "WAITING", "PENDING",      "RUNNING", "RUNNING2", "SWAPPED",      "RECOMPUTE", "SUSPENDED", "END",
    "STOP",    "PREFILL_HOLD", "END_PRE", "STOP_PRE", "WAITING_PULL", "PULLING",   "PULLED",    "D2D_PULLING"};

/// A service file or a PROF_* directory.
struct Source {
  std::filesystem::path path;
  std::string prof_id;  ///< The file's stem, or the directory's name.
  std::string host;
  std::optional<std::int64_t> parent_pid;
  std::string dp_rank;
  std::int64_t lost_events = 0;  ///< Our recorder counts these; other recorders leave it 0.
  bool names_requests = false;
};

/// A process of the server, identified by its host and its pid.
struct Process {
  std::string host;
  std::int64_t pid = 0;
  std::optional<std::int64_t> parent_pid;
  std::string dp_rank;
  Phase role = Phase::unknown;  ///< Known only where prefill and decode run on separate nodes.
  bool names_requests = false;
};

struct RequestName {
  std::string text;
  std::string json;  ///< The same text as a JSON string, with its quotes.
};

/// The service events of all processes, with every request under the id that its client used.
struct Recording {
  std::vector<Source> sources;
  std::vector<Process> processes;
  std::vector<RequestName> requests;
  std::vector<Event> events;  ///< In start order.
  std::vector<Arena> arenas;

  template <class Predicate>
  bool any_event(Predicate predicate) const {
    return std::any_of(events.begin(), events.end(), predicate);
  }
  bool any_event_named(std::string_view name) const;

  /// The event's request ids, joined by commas.
  std::string key_of(const Event& event) const;

  /// Appends the event's `rid` attribute as JSON, with resolved ids. The event must have one.
  void append_requests_json(const Event& event, std::string& out) const;
};

}  // namespace hccl_diag::serving
