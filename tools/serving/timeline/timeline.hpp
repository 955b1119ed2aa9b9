#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "io/output/trace_writer.hpp"
#include "serving/model/event.hpp"
#include "serving/read/foreign_trace.hpp"
#include "serving/timeline/trace_tables.hpp"

namespace hccl_diag::serving {

/// A row of the timeline.
struct Lane {
  std::int64_t pid = 0;
  std::string name;
  std::int64_t track_id = 0;
};

/// Draws into chrome_tracing.json and the trace tables of profiler.db at once. Either may be null.
/// Times are in microseconds, and `args_json` is an object in `JsonStyle::trace`.
class Timeline {
 public:
  Timeline(Sink* json, sqlite::Database* database);

  /// The process's own pid, unless one on another host has taken that.
  std::int64_t pid_of(std::string_view host, std::int64_t pid);
  bool knows_process(std::string_view host, std::int64_t pid) const;

  void name_process(std::int64_t pid, std::string_view name, std::string_view label);
  void place_process(std::int64_t pid, std::int64_t index);

  /// Lanes of the same `domain` get the same place in every process.
  const Lane& lane(std::int64_t pid, const std::string& name, std::string_view domain);
  void name_lane(const Lane& lane);

  enum class Shape : std::uint8_t { slice, instant };
  void add_slice(const Lane& lane, std::string_view name, Interval time, std::string_view args_json,
                 Shape shape = Shape::slice);
  void add_counter(std::int64_t pid, std::string_view lane, const std::string& name, double time,
                   std::string_view series, double value);
  void add_flow(const Lane& lane, FlowPoint point, std::string_view id, std::string_view name, double time);
  void add_foreign(const ForeignEvent& event);

  void finish();

 private:
  void place_lane(std::int64_t pid, std::string_view lane, TraceTables::Thread* thread, std::string_view domain);

  std::optional<TraceWriter> json_;
  std::optional<TraceTables> tables_;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> pids_;
  std::set<std::int64_t> taken_pids_;
  std::map<std::pair<std::int64_t, std::string>, Lane> lanes_;
  std::set<std::pair<std::int64_t, std::string>> counters_;
  std::set<std::pair<std::int64_t, std::string>> placed_lanes_;
  StringSink scratch_;
};

}  // namespace hccl_diag::serving
