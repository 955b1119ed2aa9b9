#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/output/trace_rows.hpp"
#include "io/output/trace_writer.hpp"
#include "serving/model/event.hpp"
#include "serving/model/recording.hpp"
#include "serving/model/time_zone.hpp"
#include "serving/read/foreign_trace.hpp"
#include "serving/read/inputs.hpp"
#include "serving/timeline/trace_tables.hpp"

namespace hccl_diag::serving {

/// A named strip of a process's timeline. In profiler.db it is one thread. In chrome_tracing.json, slices that overlap
/// without nesting go to further threads, named "NAME (2)" and so on.
struct Lane {
  std::int64_t pid = 0;
  std::string name;
  std::string domain;
  std::int64_t track_id = 0;
  NestingRows rows;
  std::vector<std::string> row_names;
};

/// A point of the flow that runs through the slices of one request.
struct RequestFlowPoint {
  FlowPoint kind = FlowPoint::step;
  RequestId request = 0;
  std::string_view request_text;
  std::string_view name;
};

/// Draws into chrome_tracing.json and the trace tables of profiler.db at once. Either may be null.
/// Times are in microseconds, and `args_json` is an object in `JsonStyle::trace`.
class Timeline {
 public:
  Timeline(Sink* json, sqlite::Database* database);

  /// Returns the pid that the timeline shows. It is the real one, unless a process on another host already has that.
  std::int64_t pid_of(std::string_view host, std::int64_t pid);
  bool knows_process(std::string_view host, std::int64_t pid) const;

  void name_process(std::int64_t pid, std::string_view name, std::string_view label);
  void set_process_order(std::int64_t pid, std::int64_t index);

  /// Finds or creates a lane. Its `domain` decides where it is sorted among the lanes of its process.
  Lane& lane(std::int64_t pid, const std::string& name, std::string_view domain);
  void name_lane(const Lane& lane);

  enum class Shape : std::uint8_t { slice, instant };
  /// The slices of a lane must be added in the order of their start. `flows` are the points that lie in this slice.
  void add_slice(Lane& lane, std::string_view name, Interval time, std::string_view args_json,
                 Shape shape = Shape::slice, std::span<const RequestFlowPoint> flows = {});
  void add_counter(std::int64_t pid, std::string_view lane, const std::string& name, double time,
                   std::string_view series, double value);
  void add_foreign(const ForeignEvent& event);

  void finish();

 private:
  void set_lane_order(std::int64_t pid, std::string_view lane, TraceTables::Thread* thread, std::string_view domain);
  /// Assigns a slice to a row of its lane, and returns that row's thread in chrome_tracing.json.
  const std::string& thread_for_slice(Lane& lane, std::int64_t start, std::int64_t duration);

  std::optional<TraceWriter> json_;
  std::optional<TraceTables> tables_;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> pids_;
  std::set<std::int64_t> taken_pids_;
  std::map<std::pair<std::int64_t, std::string>, Lane> lanes_;
  std::set<std::pair<std::int64_t, std::string>> counters_;
  std::set<std::pair<std::int64_t, std::string>> ordered_lanes_;
  StringSink scratch_;
};

/// Names the processes and puts each scheduler above its workers.
void draw_processes(const Recording& recording, Timeline& timeline);

/// Draws the counters, the slices, and a flow through the slices of each request.
void draw_events(const Recording& recording, const TimeZone& zone, Timeline& timeline);

/// Draws msPTI's API calls and kernels. With `orders_lanes`, their lanes are sorted below those of the service.
void draw_operators(const std::vector<OperatorFile>& files, bool orders_lanes, Timeline& timeline);

void draw_collectives(const std::vector<CapturedRank>& capture, Timeline& timeline);

/// `first_index` numbers the first file, to keep flows apart from those of files drawn in another call.
void draw_foreign_traces(const std::vector<std::filesystem::path>& files, std::size_t first_index,
                         const InputWarnings& warnings, Timeline& timeline);

}  // namespace hccl_diag::serving
