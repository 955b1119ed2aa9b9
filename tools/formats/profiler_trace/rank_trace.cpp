#include "formats/profiler_trace/rank_trace.hpp"

#include <algorithm>

#include "formats/profiler_trace/arguments.hpp"
#include "formats/profiler_trace/call_events.hpp"
#include "io/error.hpp"
#include "io/input/text.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives::profiler_trace {
namespace {

using simdjson::dom::element;

/// The members of a complete event, found in one pass.
struct Event {
  std::string_view category;
  std::string_view name;
  element pid;
  element tid;
  element args;
  Period time;
};

std::string_view text_or_empty(element value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::optional<Event> complete_event(element json) {
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) return {};
  Event event{.pid = json, .tid = json, .args = json};
  std::optional<Time> begin;
  std::optional<Time> duration;
  for (const auto [key, value] : object) {
    if (key == "ph") {
      if (text_or_empty(value) != "X") return {};
    } else if (key == "cat") {
      event.category = text_or_empty(value);
    } else if (key == "name") {
      event.name = text_or_empty(value);
    } else if (key == "pid") {
      event.pid = value;
    } else if (key == "tid") {
      event.tid = value;
    } else if (key == "ts") {
      begin = trace_nanoseconds(value);
    } else if (key == "dur") {
      duration = trace_nanoseconds(value);
    } else if (key == "args") {
      event.args = value;
    }
  }
  // CUPTI gives zeros for work that it could not time.
  if (!begin || !duration || *begin + *duration == 0) return {};
  event.time = {std::max<Time>(*begin, 1), *begin + *duration};
  return event;
}

/// A number, or text such as "stream 7".
std::uint32_t id_in(element value) {
  const std::string_view text = text_or_empty(value);
  const auto id = text.empty() ? json_integer(value) : parse_integer(text.substr(text.rfind(' ') + 1));
  return static_cast<std::uint32_t>(id.value_or(0));
}

std::optional<std::uint32_t> launch_id_of(const Event& event) {
  const std::optional<std::int64_t> id = json_integer(event.args, "correlation");
  return id ? std::optional(static_cast<std::uint32_t>(*id)) : std::nullopt;
}

class TraceReader {
 public:
  explicit TraceReader(const ReadOptions& options)
      : options_(options), tracks_(options.most_spans, options.window), launches_(options.most_spans) {
    trace_.record.rank = no_rank;
  }

  bool take_members(element members) {
    const std::int64_t base = json_integer(members, "baseTimeNanoseconds").value_or(0);
    if (base > 0 && base < std::int64_t{1} << 62) trace_.base = static_cast<Time>(base);
    if (const auto host = json_text(members, "host_name")) trace_.record.host = *host;
    const std::optional<element> info = json_member(members, "distributedInfo");
    if (!info) return true;
    const std::int64_t rank = json_integer(*info, "rank").value_or(-1);
    const std::int64_t size = json_integer(*info, "world_size").value_or(0);
    if (rank >= 0 && rank < max_world_size) trace_.record.rank = static_cast<Rank>(rank);
    if (size > 0 && size <= max_world_size) trace_.world_size = static_cast<std::uint32_t>(size);
    if (simdjson::dom::array groups; (*info)["pg_config"].get(groups) == simdjson::SUCCESS) {
      for (const element group : groups) arguments_.add_group(group);
    }
    trace_.is_skipped = trace_.record.rank != no_rank && !options_.ranks.contains(trace_.record.rank);
    return !trace_.is_skipped;
  }

  void take_event(element json) {
    const std::optional<Event> event = complete_event(json);
    if (!event) return;
    const std::string_view category = event->category;
    if (category == "cpu_op" || category == "user_annotation" || category == "python_function" ||
        category == "Operator") {
      take_host_range(*event);
    } else if (category == "kernel" || category == "Kernel" || category == "mtia_ccp_events") {
      const bool copies =
          event->name.starts_with("Memcpy") || event->name.starts_with("Memset") || event->name.starts_with("dma");
      take_card_work(*event, copies ? SpanKind::copy : SpanKind::compute);
    } else if (category.ends_with("_runtime") || category.ends_with("_driver") || category == "Runtime") {
      take_runtime_call(*event);
    } else if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset") {
      take_card_work(*event, SpanKind::copy);
    }
  }

  RankTrace finish() {
    use_launches();
    trace_.calls = events_.take_calls(has_card_activity_);
    RankRecord& record = trace_.record;
    trace_.loss = tracks_.finish(record, trace_.base);
    for (TracedCall& call : trace_.calls) {
      if (call.launch != 0) call.launch += trace_.base;
      call.start += trace_.base;
      call.end += trace_.base;
    }
    std::ranges::stable_sort(record.steps, {}, &Step::time);
    const auto is_repeat = [](const Step& one, const Step& next) { return one.number == next.number; };
    record.steps.erase(std::unique(record.steps.begin(), record.steps.end(), is_repeat), record.steps.end());
    for (Step& step : record.steps) step.time += trace_.base;
    if (!period_.empty()) record.period = {period_.begin + trace_.base, period_.end + trace_.base};
    return std::move(trace_);
  }

 private:
  /// The host's operators are the rank's compute only as long as nothing shows that it has a card.
  void note_card() {
    if (!std::exchange(has_card_, true)) tracks_.drop_work();
  }

  void take_host_range(const Event& event) {
    const std::string_view name = event.name;
    const bool is_python = event.category == "python_function";
    const ThreadId thread = id_in(event.tid);
    if (!is_python) period_.include(event.time);
    if (constexpr std::string_view mark = "ProfilerStep#"; name.starts_with(mark)) {
      const std::int64_t number = parse_integer(name.substr(mark.size())).value_or(-1);
      if (number >= 0) trace_.record.steps.push_back({static_cast<std::uint64_t>(number), event.time.begin});
      trace_.record.pid = id_in(event.pid);
      return;
    }
    if (name.starts_with("gloo:"))
      return events_.gloo_work.add({event.time, arguments_.of_range(name, event.args), thread});
    const bool is_operator = name.starts_with("c10d::");
    if (is_operator) {
      if (!has_card_ || !events_.gloo_work.all().empty()) {
        events_.operators.add({event.time, arguments_.of_range(name, event.args), thread});
      }
    } else if (name == "record_param_comms") {
      const Arguments arguments = arguments_.of_collective(event.args);
      if (arguments.kind != OpKind::unknown) events_.parameters.add({event.time, arguments, thread});
    } else if (name.starts_with("nccl:") || name.starts_with("hccl:")) {
      note_card();
      events_.enqueues.add({event.time, arguments_.of_range(name, event.args), thread});
    }
    if (!options_.with_compute) return;
    // Only ATen's operators are sure to compute: the others may enclose a wait for communication.
    if (!has_card_ && name.starts_with("aten::")) {
      tracks_.add_work(thread, {.begin = event.time.begin, .end = event.time.end, .taken_at = TakenAt::host}, name);
    } else {
      tracks_.add_range(thread, event.time, SpanKind::host_work, name);
    }
  }

  void take_runtime_call(const Event& event) {
    note_card();
    const ThreadId thread = id_in(event.tid);
    if (event.name.find("Synchronize") != std::string_view::npos) {
      return tracks_.add_range(thread, event.time, SpanKind::card_wait, event.name);
    }
    if (options_.with_compute) tracks_.add_range(thread, event.time, SpanKind::host_work, event.name);
    if (const std::optional<std::uint32_t> id = launch_id_of(event)) launches_.add({event.time.begin, *id, thread});
    if (launches_.is_full()) use_launches();
  }

  void take_card_work(const Event& event, SpanKind kind) {
    note_card();
    period_.include(event.time);
    if (!std::exchange(has_card_activity_, true)) trace_.device = id_in(event.pid);
    const std::uint32_t stream = std::max(id_in(event.tid), 1U);
    if (kind == SpanKind::compute && is_communication_kernel(event.name)) {
      const TracedCall call{.start = event.time.begin,
                            .end = event.time.end,
                            .arguments = arguments_.of_collective(event.args),
                            .stream = stream};
      events_.kernels.push_back({call, launch_id_of(event), arguments_.kind_named(event.name)});
    } else if (options_.with_compute) {
      tracks_.add_work(stream, {.begin = event.time.begin, .end = event.time.end, .kind = kind}, event.name,
                       launch_id_of(event));
    }
  }

  void use_launches() {
    launches_.sort();
    tracks_.find_launches(launches_);
    events_.take_launches(launches_);
  }

  const ReadOptions& options_;
  RankTrace trace_;
  ArgumentReader arguments_{trace_.groups};
  TrackBuilder tracks_;
  LaunchTable launches_;
  CallEvents events_;
  Period period_;
  bool has_card_ = false;
  bool has_card_activity_ = false;
};

}  // namespace

RankTrace read_rank_trace(const std::filesystem::path& path, const ReadOptions& options) {
  TraceReader reader(options);
  std::string problem;
  try {
    read_trace(path, {.event = [&](element event) { reader.take_event(event); },
                      .members = [&](element members) { return reader.take_members(members); },
                      .exact_times = true});
  } catch (const Error& error) {
    problem = error.what();
  }
  RankTrace trace = reader.finish();
  trace.record.source = path.string();
  trace.record.damaged = !problem.empty();
  trace.problem = std::move(problem);
  return trace;
}

}  // namespace hccl_diag::collectives::profiler_trace
