#include "export/trace/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/counters/counter_tracks.hpp"
#include "export/trace/arrows.hpp"
#include "io/output/trace_rows.hpp"

namespace hccl_diag::collectives {
namespace {

struct Canvas {
  const Job& job;
  const Clocks& clocks;
  TraceWriter trace;
  Arrows arrows;
  TimelineTotals totals;
};

/// The lanes that share a name. There are as many as there are slices that overlap at one time.
struct LaneGroup {
  std::string name;
  DisjointRows rows;
  std::vector<std::uint32_t> lanes;
};

std::string_view describe_gap(Gap::Cause cause) {
  if (cause == Gap::Cause::missing_data) return "Data is missing";
  return cause == Gap::Cause::capture_off ? "Capturing is off" : "Tasks are not captured";
}

/// Returns pointers to the items, sorted by their beginning.
template <class Item, class Beginning>
std::vector<const Item*> by_beginning(const std::vector<Item>& items, Beginning beginning) {
  std::vector<const Item*> sorted;
  sorted.reserve(items.size());
  for (const Item& item : items) sorted.push_back(&item);
  std::ranges::stable_sort(sorted, {}, beginning);
  return sorted;
}

std::string_view category_of(SpanKind kind) {
  constexpr std::array names = {"compute",  "copy", "card_wait", "unseen_wait", "graph_replay", "garbage_collection",
                                "host_work"};
  return names.at(static_cast<std::size_t>(kind));
}

class RankWriter {
 public:
  RankWriter(Canvas& canvas, const RankRecord& rank) : canvas_(canvas), rank_(rank) {}

  void draw() {
    canvas_.trace.process_name(process(), fmt::format("Rank {}", rank_.rank));
    canvas_.trace.process_sort_index(process(), rank_.rank);
    std::string labels = rank_.host;
    if (canvas_.job.timing == Timing::launch_only) labels += labels.empty() ? "launch-only" : ", launch-only";
    if (!labels.empty()) canvas_.trace.process_labels(process(), labels);

    draw_steps();
    draw_gaps();
    draw_streams();
    for (const Membership& member : rank_.memberships) {
      const std::string& name = canvas_.job.communicator(member).name;
      draw_calls(member, member.collectives, fmt::format("Group {} Communication", name));
      draw_calls(member, member.point_to_point, fmt::format("Point to point in {}", name));
      draw_waits(member, fmt::format("Waiting in {}", name));
      draw_tasks(member, name);
    }
    for (const Track& track : rank_.tracks) {
      if (track.kind == Track::Kind::thread) draw_thread(track);
    }
    draw_counter_tracks(canvas_.trace, rank_, {process(), ++lanes_, [&](Time time) { return trace_time(time); }});
  }

 private:
  /// Perfetto takes process 0 and thread 0 for the kernel's idle task.
  std::uint32_t process() const { return rank_.rank + 1; }

  std::int64_t trace_time(Time time) const {
    const Time common = canvas_.clocks.to_job(canvas_.job.index_of(rank_), time);
    return std::max<std::int64_t>(0, elapsed(canvas_.totals.origin, common));
  }

  template <class Args>
  DrawnSlice slice(LaneGroup& group, std::string_view name, std::string_view category, Period period,
                   const Args& args) {
    DrawnSlice drawn{.process = process(), .begin = trace_time(period.begin)};
    drawn.end = std::max(drawn.begin + 1, period.empty() ? 0 : trace_time(period.end));
    const std::size_t row = group.rows.add(drawn.begin, drawn.end);
    if (row == group.lanes.size()) {
      group.lanes.push_back(++lanes_);
      canvas_.trace.thread_name(process(), lanes_, row == 0 ? group.name : fmt::format("{} ({})", group.name, row + 1));
      canvas_.trace.thread_sort_index(process(), lanes_, lanes_);
    }
    drawn.lane = group.lanes[row];
    canvas_.trace.slice({.name = name,
                         .process = drawn.process,
                         .thread = drawn.lane,
                         .time = drawn.begin,
                         .duration = drawn.end - drawn.begin,
                         .category = category},
                        args);
    ++canvas_.totals.slices;
    return drawn;
  }

  void draw_steps() {
    LaneGroup group{"Steps"};
    for (std::size_t index = 0; index < rank_.steps.size(); ++index) {
      const Step& step = rank_.steps[index];
      const Time end = index + 1 < rank_.steps.size() ? rank_.steps[index + 1].time : rank_.period.end;
      slice(group, fmt::format("Step {}", step.number), "step", {step.time, end},
            [&](JsonWriter& args) { args.member("step", step.number); });
    }
  }

  void draw_gaps() {
    LaneGroup group{"Gaps"};
    for (const Gap& gap : rank_.gaps) {
      slice(group, describe_gap(gap.cause), "gap", gap.period.intersection(rank_.period), [](JsonWriter&) {});
    }
  }

  /// Each stream has its kernels, and the calls whose times the card took.
  void draw_streams() {
    struct Item {
      Time begin;
      const Span* span;
      CallRef call;
    };
    std::map<std::uint32_t, std::vector<Item>> streams;
    for (const Track& track : rank_.tracks) {
      if (track.kind != Track::Kind::stream) continue;
      for (const Span& span : track.spans) streams[track.id].push_back({span.begin, &span});
    }
    for_each_call(rank_, [&](const CallRef& ref) {
      if (is_on_stream(*ref.call))
        streams[rank_.shape_of(*ref.call).stream].push_back({ref.call->arrival, nullptr, ref});
    });
    for (auto& [stream, items] : streams) {
      LaneGroup group{fmt::format("Stream {}", stream)};
      std::ranges::stable_sort(items, {}, &Item::begin);
      for (const Item& item : items) {
        item.span != nullptr ? draw_span(group, *item.span) : draw_call(group, *item.call.membership, *item.call.call);
      }
    }
  }

  /// Draws a host thread's ranges. A range that lies within another gets a lane below it.
  void draw_thread(const Track& track) {
    LaneGroup group{fmt::format("Thread {}", track.id)};
    for (const Span& span : track.spans) draw_span(group, span);
  }

  void draw_span(LaneGroup& group, const Span& span) {
    const std::string_view category = category_of(span.kind);
    const std::string_view name = rank_.name(span.name);
    slice(group, name.empty() ? category : name, category, {span.begin, span.end == 0 ? rank_.period.end : span.end},
          [&](JsonWriter& args) {
            if (span.launched != 0) args.member("queued_ns", elapsed(span.launched, span.begin));
            if (span.idle_share != 0) args.member("density", span.density());
          });
  }

  bool is_on_stream(const Call& call) const { return call.arrival != 0 && rank_.shape_of(call).stream != 0; }

  void draw_calls(const Membership& member, const std::vector<Call>& calls, std::string lane_name) {
    LaneGroup group{std::move(lane_name)};
    for (const Call* call : by_beginning(calls, &Call::start)) {
      if (call->begin != 0 && !is_on_stream(*call)) draw_call(group, member, *call);
    }
  }

  void draw_call(LaneGroup& group, const Membership& member, const Call& call) {
    const Shape& shape = rank_.shape_of(call);
    const Time end = call.state == CallState::open ? rank_.period.end : call.end;
    const DrawnSlice drawn = slice(group, name_of(shape.kind), "op", {call.start(), end},
                                   [&](JsonWriter& args) { describe_call(args, member, call); });
    canvas_.arrows.add(call, shape, drawn);
  }

  void describe_call(JsonWriter& args, const Membership& member, const Call& call) const {
    const Shape& shape = rank_.shape_of(call);
    args.member("number", call.number).member("bytes", shape.bytes).member("count", shape.count);
    if (is_on_stream(call)) {
      args.member("communicator", canvas_.job.communicator(member).name);
      args.member("queued_ns", elapsed(call.begin, call.arrival));
    }
    if (call.state != CallState::completed) args.member("state", name_of(call.state));
    if (shape.data_type != DataType::other) args.member("data_type", name_of(shape.data_type));
    if (shape.reduce != ReduceOp::none) args.member("reduce", name_of(shape.reduce));
    describe_rank(args, "root", member, shape.root);
    describe_rank(args, "peer", member, shape.peer);
    if (shape.tag != no_tag) args.member("tag", shape.tag);
    if (shape.algorithm != NameId::none) args.member("algorithm", rank_.name(shape.algorithm));
    const OpId op = is_point_to_point(shape.kind) ? OpId::point_to_point(call.number) : OpId::collective(call.number);
    if (const DeviceTimes* device = member.device_times_of(op)) {
      args.member("wait_ns", device->wait).member("transit_ns", device->transit);
    }
  }

  void describe_rank(JsonWriter& args, std::string_view key, const Membership& member, Rank rank) const {
    const Rank global = canvas_.job.communicator(member).global_rank(rank);
    if (global != no_rank) args.member(key, global);
  }

  /// A wait for many calls at once is one slice.
  void draw_waits(const Membership& member, std::string lane_name) {
    LaneGroup group{std::move(lane_name)};
    const auto end_of = [&](const Wait& wait) { return wait.end == 0 ? rank_.period.end : wait.end; };
    for (auto first = member.waits.begin(); first != member.waits.end();) {
      Period period{first->begin, end_of(*first)};
      auto next = first + 1;
      for (; next != member.waits.end() && next->thread == first->thread && next->begin < period.end; ++next) {
        period.include(end_of(*next));
      }
      slice(group, first->any ? "Wait for any" : "Wait", "wait", period,
            [&](JsonWriter& args) { args.member("calls", next - first); });
      first = next;
    }
  }

  void draw_tasks(const Membership& member, const std::string& comm_name) {
    std::map<std::uint32_t, std::vector<const Task*>> by_stream;
    for (const Task* task : by_beginning(member.tasks, &Task::begin)) {
      if (task->begin != 0) by_stream[task->stream].push_back(task);
    }
    for (const auto& [stream, tasks] : by_stream) {
      LaneGroup group{fmt::format("Stream {} of {}", stream, comm_name)};
      for (const Task* task : tasks) {
        const DrawnSlice drawn = slice(group, name_of(task->type), "task", {task->begin, task->end},
                                       [&](JsonWriter& args) { describe_task(args, member, *task); });
        canvas_.arrows.add(member, *task, drawn);
      }
    }
  }

  void describe_task(JsonWriter& args, const Membership& member, const Task& task) const {
    args.member("op", task.op.number()).member("task", task.id);
    if (task.bytes != 0) args.member("bytes", task.bytes).member("link", name_of(task.link));
    describe_rank(args, "peer", member, task.peer);
    // As text, since a viewer's numbers cannot hold 64 bits.
    if (task.notify != 0) args.member("notify", std::to_string(task.notify));
    if (task.name != NameId::none) args.member("kernel", rank_.name(task.name));
  }

  Canvas& canvas_;
  const RankRecord& rank_;
  std::uint32_t lanes_ = 0;
};

Time earliest_time(const Job& job, const Clocks& clocks) {
  Period all;
  for (const RankRecord& rank : job.ranks) {
    Period own = rank.period;
    for_each_call(rank, [&](const CallRef& ref) { own.include(ref.call->begin); });
    for (const Membership& member : rank.memberships) {
      for (const Task& task : member.tasks) own.include(task.begin);
    }
    for (const Track& track : rank.tracks) {
      if (!track.spans.empty()) own.include(track.spans.front().begin);
    }
    if (!own.empty()) all.include(clocks.to_job(job.index_of(rank), own.begin));
  }
  return all.empty() ? 0 : all.begin;
}

}  // namespace

TimelineTotals write_timeline(Sink& out, const Job& job, const Clocks& clocks) {
  Canvas canvas{.job = job,
                .clocks = clocks,
                .trace = TraceWriter(out, {.nanosecond_display = true}),
                .totals = {.origin = earliest_time(job, clocks)}};
  for (const RankRecord& rank : job.ranks) RankWriter(canvas, rank).draw();
  canvas.totals.arrows = canvas.arrows.draw(job, canvas.trace);
  canvas.trace.finish();
  return canvas.totals;
}

}  // namespace hccl_diag::collectives
