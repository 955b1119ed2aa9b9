#include "serving/timeline/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/input/text.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::array<std::string_view, 9> domains_from_the_top = {
    "Execute", "Schedule", "Communication", "KVCache", "Schedule.KVCache", "Engine", "Api", "Kernel", "Collectives"};

/// A pid that two hosts share gets a multiple of this added. That is above every pid that Linux gives out, and it
/// leaves the real pid readable in the last digits.
constexpr std::int64_t pid_stride = 10'000'000;

/// The result is exact until the year 2112. Later times are clamped, so that adding a duration cannot overflow.
std::int64_t whole_nanoseconds(double microseconds) {
  const double held = std::clamp(microseconds, -4.5e15, 4.5e15);
  const auto whole = static_cast<std::int64_t>(held);
  return whole * 1000 + std::llrint((held - static_cast<double>(whole)) * 1000);
}

auto members_of(std::string_view object) {
  return [object](JsonWriter& json) { json.raw(object.substr(1, object.size() - 2)); };
}

}  // namespace

Timeline::Timeline(Sink* json, sqlite::Database* database) {
  if (json != nullptr) json_.emplace(*json, TraceOptions{.serving_layout = true});
  if (database != nullptr) tables_.emplace(*database);
}

std::int64_t Timeline::pid_of(std::string_view host, std::int64_t pid) {
  const auto [known, is_new] = pids_.try_emplace({std::string(host), pid}, pid);
  for (std::int64_t host_number = 1; is_new && !taken_pids_.insert(known->second).second; ++host_number) {
    known->second = host_number * pid_stride + pid % pid_stride;
  }
  return known->second;
}

bool Timeline::knows_process(std::string_view host, std::int64_t pid) const {
  return pids_.contains({std::string(host), pid});
}

void Timeline::name_process(std::int64_t pid, std::string_view name, std::string_view label) {
  if (json_) json_->process_name(pid, name);
  if (json_ && !label.empty()) json_->process_labels(pid, label);
  if (!tables_) return;
  TraceTables::Process& process = tables_->process(std::to_string(pid));
  process.name = name;
  if (!label.empty()) process.label = label;
}

void Timeline::set_process_order(std::int64_t pid, std::int64_t index) {
  if (json_) json_->process_sort_index(pid, index);
  if (tables_) tables_->process(std::to_string(pid)).sort_index = index;
}

Lane& Timeline::lane(std::int64_t pid, const std::string& name, std::string_view domain) {
  const auto [lane, is_new] = lanes_.try_emplace({pid, name});
  if (is_new) {
    TraceTables::Thread* thread = tables_ ? &tables_->thread(std::to_string(pid), name) : nullptr;
    lane->second = {.pid = pid,
                    .name = name,
                    .domain = std::string(domain),
                    .track_id = thread != nullptr ? thread->track_id : 0,
                    .row_names = {name}};
    set_lane_order(pid, name, thread, domain);
  }
  return lane->second;
}

void Timeline::set_lane_order(std::int64_t pid, std::string_view lane, TraceTables::Thread* thread,
                              std::string_view domain) {
  const std::int64_t index = std::ranges::find(domains_from_the_top, domain) - domains_from_the_top.begin();
  if (index == std::ssize(domains_from_the_top)) return;
  if (thread != nullptr) thread->sort_index = index;
  if (json_ && ordered_lanes_.emplace(pid, lane).second) json_->thread_sort_index(pid, lane, index);
}

void Timeline::name_lane(const Lane& lane) {
  if (json_) json_->thread_name(lane.pid, lane.name, lane.name);
}

const std::string& Timeline::thread_for_slice(Lane& lane, std::int64_t start, std::int64_t duration) {
  const std::size_t row = lane.rows.add(start, duration);
  if (row == lane.row_names.size()) {
    lane.row_names.push_back(fmt::format("{} ({})", lane.name, row + 1));
    set_lane_order(lane.pid, lane.row_names.back(), nullptr, lane.domain);
  }
  return lane.row_names[row];
}

void Timeline::add_slice(Lane& lane, std::string_view name, Interval time, std::string_view args_json, Shape shape,
                         std::span<const RequestFlowPoint> flows) {
  const std::int64_t start = whole_nanoseconds(time.start);
  const std::int64_t duration = whole_nanoseconds(time.duration());
  if (json_) {
    const std::string& thread = thread_for_slice(lane, start, duration);
    const TraceEvent event{.name = name, .process = lane.pid, .thread = thread, .time = start, .duration = duration};
    shape == Shape::slice ? json_->slice(event, members_of(args_json)) : json_->instant(event, members_of(args_json));
    // Perfetto wants a number for a flow's id, and attaches a point to the slice that it has read last.
    for (const RequestFlowPoint& point : flows) {
      json_->flow(
          point.kind, std::int64_t{point.request} + 1,
          {.name = point.name, .process = lane.pid, .thread = thread, .time = start, .category = point.request_text});
    }
  }
  if (!tables_) return;
  tables_->add_slice(lane.track_id, name, start, duration, args_json);
  for (const RequestFlowPoint& point : flows) {
    tables_->add_flow(lane.track_id, point.request_text, point.name, point.request_text, start,
                      static_cast<char>(point.kind));
  }
}

void Timeline::add_counter(std::int64_t pid, std::string_view lane, const std::string& name, double time,
                           std::string_view series, double value) {
  // In the database a counter has a thread of its own, under its name.
  if (counters_.emplace(pid, name).second) {
    set_lane_order(pid, lane, tables_ ? &tables_->thread(std::to_string(pid), name) : nullptr, lane);
  }
  JsonWriter(scratch_, JsonStyle::trace).begin_object().member(series, value).end_object();
  const std::string args = scratch_.take();
  const std::int64_t nanoseconds = whole_nanoseconds(time);
  if (json_) json_->counter({.name = name, .process = pid, .thread = lane, .time = nanoseconds}, members_of(args));
  if (tables_) tables_->add_counter(std::to_string(pid), name, nanoseconds, args);
}

void Timeline::add_foreign(const ForeignEvent& event) {
  if (json_) json_->copy(event.json);
  if (!tables_) return;
  const auto thread = [&]() -> TraceTables::Thread& { return tables_->thread(event.pid, event.tid); };
  if (event.phase == "M") {
    if (event.name == "process_name") tables_->process(event.pid).name = event.first_argument;
    if (event.name == "process_labels") tables_->process(event.pid).label = event.first_argument;
    if (event.name == "thread_name") thread().name = event.first_argument;
    if (event.name == "thread_sort_index") thread().sort_index = parse_integer(event.first_argument).value_or(0);
  } else if (event.phase == "C") {
    tables_->thread(event.pid, event.name);
    tables_->add_counter(event.pid, event.name, event.time_ns, event.args_json);
  } else if (!event.flow_id.empty()) {
    tables_->add_flow(thread().track_id, event.flow_id, event.name, event.category, event.time_ns, event.phase[0]);
  } else if (event.duration_ns && (event.phase == "X" || event.phase == "I")) {
    tables_->add_slice(thread().track_id, event.name, event.time_ns, *event.duration_ns, event.args_json,
                       event.category);
  }
}

void Timeline::finish() {
  if (json_) json_->finish();
  if (tables_) tables_->finish();
}

}  // namespace hccl_diag::serving
