#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "serving/model/event.hpp"

namespace hccl_diag::serving {

/// Owns many small immutable things. What it returns stays valid until the arena is destroyed, moves included.
class Arena {
 public:
  template <class T>
  std::span<T> keep_all(std::span<const T> values) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (values.empty()) return {};
    T* copy = static_cast<T*>(memory_->allocate(values.size_bytes(), alignof(T)));
    std::uninitialized_copy(values.begin(), values.end(), copy);
    return {copy, values.size()};
  }

  std::string_view keep(std::string_view text) {
    if (text.empty()) return "";
    return {keep_all(std::span(text.data(), text.size())).data(), text.size()};
  }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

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

struct Operator {
  std::string_view name;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;

  /// The subtraction wraps around, so that impossible times in the input cannot overflow it.
  std::int64_t duration_ns() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(end_ns) - static_cast<std::uint64_t>(start_ns));
  }
};

/// What msPTI recorded in one process. Each list is in launch order.
struct OperatorFile {
  std::filesystem::path path;
  std::string host;
  std::int64_t pid = 0;
  std::vector<Operator> api_calls;
  std::vector<Operator> kernels;  ///< Named after the API call that launched them.
  std::vector<Operator> communications;
  Arena names;
};

/// A collective operation from an hccl-diag capture, in wall time.
struct Collective {
  std::string_view operation;  ///< It points at a string literal.
  std::string communicator;
  std::uint64_t bytes = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  bool completion_known = false;  ///< If false, `end_ns` is when the op's launch returned.
};

/// The collectives of one captured process.
struct CapturedRank {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t rank = 0;
  std::vector<Collective> collectives;
};

}  // namespace hccl_diag::serving
