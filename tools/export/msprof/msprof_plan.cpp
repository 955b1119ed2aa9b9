#include "export/msprof/msprof_plan.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "io/error.hpp"

namespace hccl_diag::collectives {
namespace {

/// Numbers one device's tasks so that no pair of stream and id comes twice. A stream keeps its id where it can; once
/// its task ids are used up, it continues on an unused one.
class TaskNumbering {
 public:
  void number(PlacedTask& placed) {
    const std::uint32_t wanted = placed.task->stream;
    auto [entry, is_new] = streams_.try_emplace(wanted);
    Stream& stream = entry->second;
    if (is_new || stream.next_task == task_ids) stream = {.id = claim(wanted)};
    placed.stream = stream.id;
    placed.id = stream.next_task++;
  }

 private:
  static constexpr std::uint32_t stream_ids = 2048;
  static constexpr std::uint16_t task_ids = 65535;

  struct Stream {
    std::uint16_t id = 0;
    std::uint16_t next_task = 0;
  };

  std::uint16_t claim(std::uint32_t id) {
    for (std::uint32_t spare = stream_ids; id >= stream_ids || taken_[id]; id = --spare) {
      if (spare == 0) fail("too many streams or tasks for msprof; export less, with --since and --until");
    }
    taken_[id] = true;
    return static_cast<std::uint16_t>(id);
  }

  std::unordered_map<std::uint32_t, Stream> streams_;
  std::vector<bool> taken_ = std::vector<bool>(stream_ids);
};

/// A span of at least one nanosecond.
Period span_of(Time begin, Time end) { return {begin, std::max(end, begin + 1)}; }

/// Cuts each task's host span short of the next, and widens the op's to hold them.
void nest_tasks(PlacedOp& op) {
  std::ranges::stable_sort(op.tasks, {}, [](const PlacedTask& placed) { return placed.device.begin; });
  Time free_from = 0;
  for (std::size_t i = 0; i < op.tasks.size(); ++i) {
    PlacedTask& placed = op.tasks[i];
    const Time limit = i + 1 < op.tasks.size() ? op.tasks[i + 1].device.begin - 1 : end_of_time;
    placed.host = span_of(std::max(placed.device.begin, free_from), std::min(placed.device.end, limit));
    free_from = placed.host.end + 1;
  }
  op.host.include(Period{op.tasks.front().host.begin - 1, free_from});
}

/// `planes` numbers the other streams of the op's communicator.
void assign_planes(PlacedOp& op, std::map<std::uint32_t, std::uint32_t>& planes) {
  const auto flagged = std::ranges::find_if(op.tasks, [](const PlacedTask& one) { return one.task->main_stream; });
  const std::uint32_t main_stream = (flagged == op.tasks.end() ? op.tasks.front() : *flagged).task->stream;
  for (PlacedTask& placed : op.tasks) {
    if (placed.task->stream == main_stream) continue;
    placed.plane = planes.try_emplace(placed.task->stream, planes.size() + 1).first->second;
  }
}

void assign_threads(std::vector<PlacedOp>& ops) {
  using BusyUntil = std::pair<Time, ThreadId>;
  std::unordered_map<ThreadId, Time> own_threads;
  std::priority_queue<BusyUntil, std::vector<BusyUntil>, std::greater<>> spares;
  for (PlacedOp& op : ops) {
    if (Time& busy_until = own_threads[op.thread]; busy_until < op.host.begin) {
      busy_until = op.host.end;
      continue;
    }
    op.thread = first_spare_thread + static_cast<ThreadId>(spares.size());
    if (!spares.empty() && spares.top().first < op.host.begin) {
      op.thread = spares.top().second;
      spares.pop();
    }
    spares.emplace(op.host.end, op.thread);
  }
}

}  // namespace

MsprofPlan plan_for_msprof(const RankRecord& rank) {
  MsprofPlan plan;
  std::unordered_map<const Call*, std::vector<PlacedTask>> tasks_of;
  for (const Membership& member : rank.memberships) {
    for (const Task& task : member.tasks) {
      const Call* call = member.find(task.op);
      if (call == nullptr || call->begin == 0 || task.begin <= 1) {
        ++plan.tasks_left_out;
        continue;
      }
      tasks_of[call].push_back({.task = &task, .device = span_of(task.begin, task.end)});
      ++plan.tasks;
    }
  }

  std::map<std::uint32_t, TaskNumbering> devices;
  std::map<CommIndex, std::map<std::uint32_t, std::uint32_t>> planes;
  for (const CallRef& ref : calls_in_time_order(rank)) {
    if (ref.call->begin == 0) continue;
    const ThreadId thread = rank.shape_of(*ref.call).thread;
    PlacedOp op{.call = ref, .host = span_of(ref.call->begin, ref.call->end), .thread = thread == 0 ? 1 : thread};
    if (const auto found = tasks_of.find(ref.call); found != tasks_of.end()) {
      op.tasks = std::move(found->second);
      nest_tasks(op);
      assign_planes(op, planes[ref.membership->comm]);
    }
    for (PlacedTask& placed : op.tasks) {
      devices[ref.membership->device].number(placed);
      plan.period.include(placed.device);
    }
    plan.period.include(op.host);
    plan.ops.push_back(std::move(op));
  }
  std::ranges::stable_sort(plan.ops, {}, [](const PlacedOp& op) { return op.host.begin; });
  assign_threads(plan.ops);
  return plan;
}

}  // namespace hccl_diag::collectives
