#include "analysis/counters/counter_tracks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "analysis/counters/event_counts.hpp"
#include "analysis/counters/usage.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

double per_second(double amount, const Period& period) {
  return period.length() == 0 ? 0 : std::round(amount * second / static_cast<double>(period.length()));
}

double in_percent(double part, double whole) { return whole <= 0 ? 0 : std::round(1000 * part / whole) / 10; }

class TrackPainter {
 public:
  TrackPainter(TraceWriter& trace, const TraceLocation& location) : trace_(trace), place_(location) {}

  void draw(ThreadId id, const ThreadUsage& thread) {
    const std::string time_track = fmt::format("Thread {} time (%)", id);
    const std::string fault_track = fmt::format("Thread {} page faults/s", id);
    const std::string switch_track = fmt::format("Thread {} context switches/s", id);
    Period since_switch;
    for (const UsageWindow& window : thread.windows) {
      const Usage& usage = window.usage;
      point(time_track, window.period, [&](JsonWriter& series) {
        series.member("on a CPU", in_percent(usage.cpu, usage.time()));
        if (!thread.has_run_queue) return;
        series.member("waiting for a CPU", in_percent(usage.run_queue, usage.time()));
        series.member("blocked", in_percent(usage.blocked, usage.time()));
      });
      if (thread.has_faults) {
        point(fault_track, window.period, [&](JsonWriter& series) {
          series.member("minor", per_second(usage.minor_faults, window.period));
          series.member("major", per_second(usage.major_faults, window.period));
        });
      }
      // Switches are read less often than the rest.
      since_switch.include(window.period);
      if (window.switches == 0) continue;
      point(switch_track, since_switch,
            [&](JsonWriter& series) { series.member("all", per_second(window.switches, since_switch)); });
      since_switch = {};
    }
  }

  void draw(const EventCount& event) {
    if (const std::string remark = event.remark(); !remark.empty()) note(event, remark);
    if (!event.estimate()) return;
    const bool scaled = event.total.running < event.total.enabled;
    const std::string track =
        fmt::format("Thread {} group {} {}/s{}", event.thread, event.group, event.name,
                    scaled ? fmt::format(" ({} coverage)", format_percent(event.coverage())) : "");
    for (const CountedStretch& stretch : event.stretches) {
      const double rate = per_second(static_cast<double>(stretch.estimate().value_or(0)), stretch.period);
      point(track, stretch.period, [&](JsonWriter& series) { series.member(scaled ? "scaled" : "counted", rate); });
    }
  }

 private:
  /// A value holds from its point to the next. MindStudio Insight drops a point at time 0.
  template <class Series>
  void point(std::string_view track, const Period& period, const Series& series) {
    const std::int64_t time = std::max<std::int64_t>(1, place_.trace_time(period.begin));
    trace_.counter({.name = track, .process = place_.process, .thread = place_.free_lane, .time = time}, series);
  }

  void note(const EventCount& event, const std::string& remark) {
    if (!std::exchange(has_notes_, true)) {
      trace_.thread_name(place_.process, place_.free_lane, "Counters");
      trace_.thread_sort_index(place_.process, place_.free_lane, place_.free_lane);
    }
    const std::string name = fmt::format("{}: {}", event.name, event.estimate() ? "stopped" : event.status());
    const std::int64_t time = place_.trace_time(event.total.period.begin);
    trace_.instant({.name = name, .process = place_.process, .thread = place_.free_lane, .time = time},
                   [&](JsonWriter& args) { args.member("thread", event.thread).member("why", remark); });
  }

  TraceWriter& trace_;
  const TraceLocation& place_;
  bool has_notes_ = false;
};

}  // namespace

void draw_counter_tracks(TraceWriter& trace, const RankRecord& rank, const TraceLocation& location) {
  TrackPainter painter(trace, location);
  for (const auto& [id, thread] : usage_by_thread(rank)) painter.draw(id, thread);
  for (const EventCount& event : count_events(rank)) painter.draw(event);
}

}  // namespace hccl_diag::collectives
