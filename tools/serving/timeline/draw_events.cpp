#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "serving/analysis/scheduler_state.hpp"
#include "serving/timeline/timeline.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::size_t events_per_progress_step = 4096;
constexpr std::int64_t npu_counter_pid = 1;

bool is_drawn_as_slice(const Event& event) {
  return event.has_name && !event.in_kv_cache_domain() && event.domain != "Meta" &&
         !event.domain.starts_with("expert_hot");
}

class EventDrawing {
 public:
  EventDrawing(const Recording& recording, const TimeZone& zone, Timeline& timeline)
      : recording_(recording),
        zone_(zone),
        timeline_(timeline),
        any_source_names_requests_(std::ranges::any_of(recording.sources, &Source::names_requests)),
        progress_("Writing the timeline", recording.events.size()) {
    for (const Process& process : recording.processes) pids_.push_back(timeline.pid_of(process.host, process.pid));
  }

  void draw_kv_counters(std::string_view domain) {
    for (const Event& event : recording_.events) {
      const std::optional<double> free = event.domain == domain ? kv_state_of(event).free : std::nullopt;
      if (!free) continue;
      std::string_view dp_rank = recording_.processes[event.process].dp_rank;
      if (dp_rank.empty()) dp_rank = event.text("scope#dp");
      const std::string name = dp_rank.empty() ? std::string(domain) : fmt::format("{}-dp{}", domain, dp_rank);
      timeline_.add_counter(pids_[event.process], domain, name, event.start, "Device Block", *free);
    }
  }

  /// Draws each event, with a point of the flow of each request that it names.
  void draw_slices() {
    std::vector<Flow> flows = flows_by_request();
    std::vector<RequestFlowPoint> points;
    for (const Event& event : recording_.events) {
      count_progress();
      if (!is_drawn_as_slice(event)) continue;
      points.clear();
      for (const Entry& entry : event.entries) {
        Flow& flow = flows[entry.request];
        // A request with a single slice has nothing to connect, and one that an event names twice gets one point.
        if (flow.first == flow.last || std::exchange(flow.drawn_to, &event) == &event) continue;
        const FlowPoint kind = &event == flow.first  ? FlowPoint::start
                               : &event == flow.last ? FlowPoint::finish
                                                     : FlowPoint::step;
        points.push_back({kind, entry.request, recording_.requests[entry.request].text, flow.name});
      }
      timeline_.add_slice(lane_of(event), event.name, event, args_json_of(event),
                          event.duration() == 0 ? Timeline::Shape::instant : Timeline::Shape::slice, points);
    }
  }

  void draw_npu_counters() {
    for (const Event& event : recording_.events) {
      if (event.domain != "npu" && event.name != "npu") continue;
      if (const std::optional<double> usage = event.number("usage=")) {
        timeline_.add_counter(npu_counter_pid, "NPU Usage", "NPU Usage", event.start, "Usage", *usage);
      }
      if (const std::optional<double> share = event.number("utiliza=")) {
        timeline_.add_counter(npu_counter_pid, "NPU Utilization", "NPU Utilization", event.start, "Utilization",
                              *share);
      }
    }
  }

  void draw_queue_counters() {
    for (const Event& event : recording_.events) {
      const std::optional<double> length = event.name == "Queue" ? event.number("QueueSize=") : std::nullopt;
      const std::string_view queue = length ? event.text("scope#QueueName") : "";
      if (!length || queue.empty()) continue;
      const std::string name(queue == "WAITING" ? "WaitingQueue" : queue == "RUNNING" ? "RunningQueue" : queue);
      timeline_.add_counter(pids_[event.process], name, name, event.start, "Queue Size", *length);
    }
  }

 private:
  /// The slices that one request's flow connects.
  struct Flow {
    const Event* first = nullptr;
    const Event* last = nullptr;
    const Event* drawn_to = nullptr;
    std::string name;
  };

  std::vector<Flow> flows_by_request() const {
    std::vector<Flow> flows(recording_.requests.size());
    for (const Event& event : recording_.events) {
      if (!is_drawn_as_slice(event)) continue;
      for (const Entry& entry : event.entries) {
        Flow& flow = flows[entry.request];
        if (flow.first == nullptr) flow = {.first = &event, .name = "flow_" + recording_.requests[entry.request].text};
        flow.last = &event;
      }
    }
    return flows;
  }

  void count_progress() {
    if (++steps_ % events_per_progress_step == 0) progress_.advance(events_per_progress_step);
  }

  /// A request's own events share a lane, whichever thread handled them.
  Lane& lane_of(const Event& event) {
    Lane*& lane = lanes_[{event.process, event.tid, event.domain}];
    if (lane == nullptr) {
      const bool is_shared = event.domain == "Request" || event.domain == "RequestState";
      lane = &timeline_.lane(pids_[event.process],
                             is_shared ? std::string(event.domain) : fmt::format("{}({})", event.domain, event.tid),
                             event.domain);
    }
    return *lane;
  }

  std::string args_json_of(const Event& event) {
    const bool names_requests = recording_.sources[event.source].names_requests;
    const bool has_size = names_requests || !any_source_names_requests_;
    const auto is_derived = [&](std::string_view key) {
      return key == "start_datetime" || key == "end_datetime" || key == "tid" || (key == "batch_size" && has_size) ||
             (key == "batch_type" && !event.batch_type.empty()) || (key == "res_list" && !event.entries.empty());
    };

    JsonWriter json(scratch_, JsonStyle::trace);
    json.begin_object();
    for (const auto& [key, value] : event.attributes) {
      if (is_derived(key)) continue;
      json.key(key);
      value.kind == Value::Kind::string ? json.value(value.text) : json.raw(value.text);
    }
    json.member("start_datetime", zone_.at(event.wall_time.start).to_microseconds());
    json.member("end_datetime", zone_.at(event.wall_time.end).to_microseconds());
    json.member("tid", event.tid);
    if (names_requests) json.member("batch_size", std::to_string(event.batch_size()));
    if (has_size && !names_requests) json.member("batch_size", 0);
    if (!event.batch_type.empty()) json.member("batch_type", event.batch_type);
    if (!event.entries.empty()) {
      request_list_.clear();
      recording_.append_requests_json(event, request_list_);
      json.key("res_list").raw(request_list_);
    }
    json.end_object();
    return scratch_.take();
  }

  const Recording& recording_;
  const TimeZone& zone_;
  Timeline& timeline_;
  bool any_source_names_requests_;
  Progress progress_;
  std::size_t steps_ = 0;
  std::vector<std::int64_t> pids_;  ///< By process.
  std::map<std::tuple<std::uint32_t, std::int64_t, std::string_view>, Lane*> lanes_;
  StringSink scratch_;
  std::string request_list_;
};

}  // namespace

void draw_events(const Recording& recording, const TimeZone& zone, Timeline& timeline) {
  EventDrawing drawing(recording, zone, timeline);
  drawing.draw_kv_counters("KVCache");
  drawing.draw_kv_counters("Schedule.KVCache");
  drawing.draw_slices();
  drawing.draw_npu_counters();
  drawing.draw_queue_counters();
}

}  // namespace hccl_diag::serving
