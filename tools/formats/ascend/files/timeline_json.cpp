// trace_view.json and msprof_*.json. In the process "Communication" (earlier "HCCL"), each communicator has a thread of
// ops, followed by a thread of tasks per plane. Names of processes and threads may come after their events.

#include <algorithm>
#include <map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/readers.hpp"
#include "formats/ascend/files/timed_ops.hpp"
#include "io/error.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::ascend {
namespace {

namespace dom = simdjson::dom;

std::int64_t nanoseconds_at(dom::element event, std::string_view key) {
  const std::optional<dom::element> value = json_member(event, key);
  return value ? trace_nanoseconds(*value) : 0;
}

Interval interval_of(dom::element event) {
  const std::int64_t begin = nanoseconds_at(event, "ts");
  return {begin, bounded_ns(begin + nanoseconds_at(event, "dur"))};
}

/// Keeps the kernels and the host's ranges. It knows them by their arguments, as their processes may be named later.
class TimelineSpans {
 public:
  explicit TimelineSpans(Profile& profile) : profile_(profile) {}

  void take(dom::element event, std::string_view name, std::int64_t thread, dom::element args) {
    const Interval time = interval_of(event);
    if (time.begin_ns == 0) return;
    const std::optional<std::int64_t> connection = json_integer(args, "connection_id");
    const auto launch = connection ? std::optional(static_cast<std::uint32_t>(*connection)) : std::nullopt;
    if (const auto type = json_text(args, "Task Type")) {
      if (!is_compute_task(*type, name)) return;
      if (!std::exchange(has_kernels_, true)) profile_.tracks->drop_work();
      profile_.tracks->add_work(static_cast<std::uint32_t>(thread), compute_span(time), name, launch);
    } else if (name == "Computing") {
      // This lane repeats the kernels without their names, and is used if the timeline has no kernels.
      if (!has_kernels_) profile_.tracks->add_work(0, compute_span(time), {});
    } else if (json_member(event, "cat") || json_member(args, "Thread Id")) {
      add_host_range(profile_, thread, time, name);
      if (launch) launches_.add({static_cast<Time>(time.begin_ns), *launch});
      if (launches_.is_full()) use_launches();
    }
  }

  void use_launches() {
    launches_.sort();
    profile_.tracks->find_launches(launches_);
    launches_.keep_only([](const auto&) { return false; });
  }

 private:
  Profile& profile_;
  collectives::LaunchTable launches_;
  bool has_kernels_ = false;
};

bool holds_communication(std::string_view process) { return process == "Communication" || process == "HCCL"; }

class TimelineEvents {
 public:
  explicit TimelineEvents(Profile& profile) : profile_(profile), text_(profile.text) {}

  void take(dom::element event) {
    const std::string_view phase = json_text(event, "ph").value_or("");
    if (phase != "X" && phase != "M") return;
    const Thread thread{json_integer(event, "pid").value_or(-1), json_integer(event, "tid").value_or(-1)};
    const std::string_view name = json_text(event, "name").value_or("");
    const dom::element args = json_member(event, "args").value_or(event);
    if (phase == "M") return take_name(thread, name, json_text(args, "name").value_or(""));
    if (name.starts_with(step_mark_prefix)) {
      mark_step(profile_, parse_integer(name.substr(step_mark_prefix.size())).value_or(-1),
                nanoseconds_at(event, "ts"));
    }
    if (profile_.tracks != nullptr) spans_.take(event, name, thread.second, args);
    if (double* sum = overlap_sum(name)) {
      *sum += json_real(event, "dur").value_or(0);
      return;
    }
    const auto process = processes_.find(thread.first);
    const bool wanted =
        process != processes_.end() ? process->second : !json_member(event, "cat");  // Python's have one.
    if (!wanted) return;
    const Interval time = interval_of(event);
    if (json_member(args, "transport type")) {
      tasks_.emplace_back(thread, task_of(name, time, args));
    } else {
      ops_[thread].push_back(op_of(name, time, args));
    }
  }

  void store() {
    if (profile_.tracks != nullptr) spans_.use_launches();
    std::vector<TimedOp> ops;
    std::map<Thread, Run> runs;
    for (auto& [thread, slices] : ops_) {
      std::string_view label = thread_names_[thread];
      if (!processes_[thread.first] || label.starts_with("Plane")) continue;
      const bool named = label.starts_with("Group ") && label.substr(6).ends_with(" Communication");
      label = named ? label.substr(6, label.rfind(' ') - 6) : "";
      std::sort(slices.begin(), slices.end(), [](const TimedOp& a, const TimedOp& b) { return a.end_ns < b.end_ns; });
      for (TimedOp& op : slices) {
        const TimedOp keyed = timed_op_named(op.key.name, label, text_);
        op.key = keyed.key;
        op.group_label = keyed.group_label;
      }
      ops.insert(ops.end(), slices.begin(), slices.end());
      runs[thread] = Run::since(ops.size() - slices.size(), ops);
    }
    auto tasks = tasks_with_their_ops(ops, runs);
    store_timed_ops(std::move(ops), std::move(tasks), profile_);
    if (profile_.facts.steps.rows.empty() && overlap_.computing + overlap_.communication + overlap_.free > 0) {
      profile_.facts.steps = whole_run_table(overlap_, profile_.timed_ops);
    }
  }

 private:
  using Thread = std::pair<std::int64_t, std::int64_t>;  ///< With its process.

  void take_name(Thread thread, std::string_view kind, std::string_view name) {
    if (kind == "process_name") processes_[thread.first] = holds_communication(name);
    if (kind == "thread_name") thread_names_[thread] = text_.intern(name);
  }

  double* overlap_sum(std::string_view name) {
    if (name == "Computing") return &overlap_.computing;
    if (name == "Communication") return &overlap_.communication;
    if (name == "Communication(Not Overlapped)") return &overlap_.not_overlapped;
    return name == "Free" ? &overlap_.free : nullptr;
  }

  TimedOp op_of(std::string_view name, Interval time, dom::element args) {
    const std::int64_t count = json_integer(args, "count").value_or(-1);
    return {.key = {.name = text_.intern(name)},
            .data_type = text_.intern(json_text(args, "data_type").value_or("")),
            .algorithm = text_.intern(json_text(args, "alg_type").value_or("")),
            .begin_ns = time.begin_ns,
            .end_ns = time.end_ns,
            .count = count < 0 ? std::nullopt : std::optional<std::uint64_t>(count),
            .group_size = std::max(rank_or_none(json_integer(args, "rank_size").value_or(0)), 0)};
  }

  Task task_of(std::string_view name, Interval time, dom::element args) {
    const auto bytes =
        static_cast<std::uint64_t>(std::max<std::int64_t>(json_integer(args, "size(Byte)").value_or(0), 0));
    const auto notify_id = json_integer(args, json_member(args, "notify_id") ? "notify_id" : "notify id");
    return {.name = text_.intern(name),
            .transport = text_.intern(json_text(args, "transport type").value_or("")),
            .link = text_.intern(json_text(args, "link type").value_or("")),
            .begin_ns = time.begin_ns,
            .end_ns = time.end_ns,
            .bytes = bytes,
            .notify_id = static_cast<std::uint64_t>(notify_id.value_or(-1)),
            .local_rank = rank_or_none(json_integer(args, "src rank").value_or(-1)),
            .remote_rank = rank_or_none(json_integer(args, "dst rank").value_or(-1)),
            // The timeline does not tell payloads from notifications, but the latter have 4 or 8 bytes.
            .rdma_payload = name == "RDMASend" && bytes > 8};
  }

  /// A task on a side plane may start waiting before its op starts, so it is assigned by the middle of its time.
  std::vector<std::pair<std::size_t, Task>> tasks_with_their_ops(const std::vector<TimedOp>& ops,
                                                                 const std::map<Thread, Run>& runs) {
    std::vector<std::pair<std::size_t, Task>> tasks;
    tasks.reserve(tasks_.size());
    for (auto& [thread, task] : tasks_) {
      auto run = runs.upper_bound(thread);
      if (run == runs.begin() || (--run)->first.first != thread.first) continue;
      const std::span<const TimedOp> candidates = run->second.of(ops);
      const std::int64_t middle = task.begin_ns + (task.end_ns - task.begin_ns) / 2;
      const auto op = std::partition_point(candidates.begin(), candidates.end() - 1,
                                           [&](const TimedOp& earlier) { return earlier.end_ns < middle; });
      const std::string_view plane = thread_names_[thread];
      task.plane = rank_or_none(parse_integer(plane.substr(plane.rfind(' ') + 1)).value_or(thread.second));
      tasks.emplace_back(&*op - ops.data(), task);
    }
    return tasks;
  }

  Profile& profile_;
  TextPool& text_;
  TimelineSpans spans_{profile_};
  std::map<std::int64_t, bool> processes_;  ///< Whether each holds communication.
  std::map<Thread, std::string_view> thread_names_;
  std::map<Thread, std::vector<TimedOp>> ops_;
  std::vector<std::pair<Thread, Task>> tasks_;
  Overlap overlap_;
};

}  // namespace

void read_timeline(const std::vector<std::filesystem::path>& slices, Profile& profile) {
  TimelineEvents events(profile);
  for (const std::filesystem::path& path : slices) {
    try {
      read_trace(path, {.event = [&](dom::element event) { events.take(event); },
                        .warn = [&](std::string_view repair) { profile.repairs.emplace_back(repair); }});
    } catch (const Error& error) {
      profile.problems.emplace_back(error.what());  // The events before the damage still count.
    }
  }
  events.store();
}

}  // namespace hccl_diag::ascend
