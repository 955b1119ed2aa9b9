#include "export/msprof/msprof_plan.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <span>
#include <unordered_map>

#include "export/task_roles.hpp"
#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::collectives {
namespace {

/// Numbers one device's tasks so that no pair of stream and id comes twice. A stream keeps its id where it can; once
/// its task ids are used up, it continues on an unused one.
class TaskNumbering {
 public:
  void number(PlannedTask& planned) {
    const std::uint32_t wanted = planned.task->stream;
    auto [entry, is_new] = streams_.try_emplace(wanted);
    Stream& stream = entry->second;
    if (is_new || stream.next_task == task_ids) stream = {.id = claim(wanted)};
    planned.stream = stream.id;
    planned.id = stream.next_task++;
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

/// Returns a span of at least one nanosecond.
Period span_of(Time begin, Time end) { return {begin, std::max(end, begin + 1)}; }

void sort_by_beginning(std::vector<PlannedTask>& tasks) {
  std::ranges::stable_sort(tasks, {}, [](const PlannedTask& planned) { return planned.device.begin; });
}

bool is_payload(const PlannedTask& planned) { return planned.kind.rdma_type == RdmaType::payload; }

/// msprof takes a run of RDMA payloads and this many tasks after it, whatever they are, for one transfer.
std::size_t handshake_length(OpKind kind) {
  const std::string name = lower_case(msprof_op_name(kind));
  return name.find("send") != std::string::npos || name.find("receive") != std::string::npos ? 2 : 4;
}

/// Whether `tasks` begin with HCCL's own handshake: an RDMA notification, and then other tasks that move no data.
bool starts_with_handshake(std::span<const PlannedTask> tasks, std::size_t length) {
  return tasks.size() >= length && tasks.front().kind.rdma_type == RdmaType::notify &&
         std::ranges::none_of(tasks.first(length), [](const PlannedTask& one) { return one.kind.moves_data(); });
}

/// Appends one stream's tasks to `out`, with padding behind each payload that no handshake follows. Without it msprof
/// would drop the payload, or count the next tasks as part of it. Returns the number of payloads that were padded.
std::uint64_t append_with_padding(std::span<const PlannedTask> stream, std::size_t length,
                                  std::vector<PlannedTask>& out) {
  // msprof orders a stream's tasks by their beginning, so no two may begin together.
  Time earliest = 0;
  const auto append = [&](PlannedTask planned) {
    planned.device = span_of(std::max(planned.device.begin, earliest), planned.device.end);
    earliest = planned.device.begin + 1;
    out.push_back(planned);
  };
  std::uint64_t padded = 0;
  std::size_t run_end = 0;  // The index behind the current run of payloads to one peer.
  for (std::size_t index = 0; index < stream.size(); ++index) {
    const PlannedTask& planned = stream[index];
    append(planned);
    if (!is_payload(planned)) continue;
    run_end = std::max(run_end, index);
    while (run_end < stream.size() && is_payload(stream[run_end]) && stream[run_end].task->peer == planned.task->peer) {
      ++run_end;
    }
    if (starts_with_handshake(stream.subspan(run_end), length)) continue;

    // The padding takes the last nanoseconds before the next task, and ends with the payload to keep its duration.
    const Time end = planned.device.end;
    const Time limit = index + 1 < stream.size() ? std::min(end, stream[index + 1].device.begin) : end;
    for (std::size_t left = length; left > 0; --left) {
      const Time begin = limit - std::min<Time>(limit, left);
      append({.task = planned.task,
              .kind = msprof_padding_kind(),
              .is_padding = true,
              .device = {begin, left == 1 ? end : begin + 1}});
    }
    ++padded;
  }
  return padded;
}

/// Makes msprof count each RDMA payload of the op. Returns the number of payloads that needed padding.
std::uint64_t pad_payloads(PlannedOp& op, OpKind kind) {
  if (std::ranges::none_of(op.tasks, is_payload)) return 0;
  sort_by_beginning(op.tasks);
  std::map<std::uint32_t, std::vector<PlannedTask>> streams;
  for (const PlannedTask& planned : op.tasks) streams[planned.task->stream].push_back(planned);
  op.tasks.clear();
  std::uint64_t padded = 0;
  for (const auto& [id, stream] : streams) padded += append_with_padding(stream, handshake_length(kind), op.tasks);
  return padded;
}

/// Cuts each task's host span short of the next, and widens the op's to hold them.
void nest_tasks(PlannedOp& op) {
  sort_by_beginning(op.tasks);
  Time free_from = 0;
  for (std::size_t i = 0; i < op.tasks.size(); ++i) {
    PlannedTask& planned = op.tasks[i];
    const Time limit = i + 1 < op.tasks.size() ? op.tasks[i + 1].device.begin - 1 : end_of_time;
    planned.host = span_of(std::max(planned.device.begin, free_from), std::min(planned.device.end, limit));
    free_from = planned.host.end + 1;
  }
  op.host.include(Period{op.tasks.front().host.begin - 1, free_from});
}

/// The main stream is plane 0. `planes` holds the numbers already given to the communicator's other streams.
void assign_planes(PlannedOp& op, std::map<std::uint32_t, std::uint32_t>& planes) {
  const auto flagged = std::ranges::find_if(op.tasks, [](const PlannedTask& one) { return one.task->main_stream; });
  const std::uint32_t main_stream = (flagged == op.tasks.end() ? op.tasks.front() : *flagged).task->stream;
  for (PlannedTask& planned : op.tasks) {
    if (planned.task->stream == main_stream) continue;
    planned.plane = planes.try_emplace(planned.task->stream, planes.size() + 1).first->second;
  }
}

/// Moves each op that overlaps an earlier one of its thread to a spare thread.
void assign_threads(std::vector<PlannedOp>& ops) {
  using BusyUntil = std::pair<Time, ThreadId>;
  std::unordered_map<ThreadId, Time> own_threads;
  std::priority_queue<BusyUntil, std::vector<BusyUntil>, std::greater<>> spares;
  for (PlannedOp& op : ops) {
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

MsprofPlan plan_for_msprof(const Job& job, const RankRecord& rank) {
  MsprofPlan plan;
  std::unordered_map<const Call*, std::vector<PlannedTask>> tasks_of;
  for (const Membership& member : rank.memberships) {
    for (const Task& task : member.tasks) {
      const Call* call = member.find(task.op);
      if (call == nullptr || call->begin == 0 || task.begin <= 1) {
        ++plan.counts.left_out;
        continue;
      }
      const MsprofTaskKind kind = msprof_kind_of(task, uses_rdma(task, job, rank, member));
      tasks_of[call].push_back({.task = &task, .kind = kind, .device = span_of(task.begin, task.end)});
      ++plan.counts.written;
      if (kind.link_is_substituted) ++plan.counts.substituted_links;
    }
  }

  std::map<std::uint32_t, TaskNumbering> devices;
  std::map<CommIndex, std::map<std::uint32_t, std::uint32_t>> planes;
  for (const CallRef& ref : calls_in_time_order(rank)) {
    if (ref.call->begin == 0) continue;
    const ThreadId thread = rank.shape_of(*ref.call).thread;
    PlannedOp op{.call = ref, .host = span_of(ref.call->begin, ref.call->end), .thread = thread == 0 ? 1 : thread};
    if (const auto found = tasks_of.find(ref.call); found != tasks_of.end()) {
      op.tasks = std::move(found->second);
      plan.counts.padded_payloads += pad_payloads(op, rank.shape_of(*ref.call).kind);
      nest_tasks(op);
      assign_planes(op, planes[ref.membership->comm]);
    }
    for (PlannedTask& planned : op.tasks) {
      devices[ref.membership->device].number(planned);
      plan.period.include(planned.device);
    }
    plan.period.include(op.host);
    plan.ops.push_back(std::move(op));
  }
  std::ranges::stable_sort(plan.ops, {}, [](const PlannedOp& op) { return op.host.begin; });
  assign_threads(plan.ops);
  return plan;
}

}  // namespace hccl_diag::collectives
