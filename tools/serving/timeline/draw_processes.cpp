#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "serving/timeline/timeline.hpp"

namespace hccl_diag::serving {
namespace {

struct ProcessKind {
  std::string_view name;  ///< Empty if its events do not tell.
  bool coordinates = false;
};

std::vector<ProcessKind> kinds_of_processes(const Recording& recording) {
  std::vector<ProcessKind> kinds(recording.processes.size());
  for (const Event& event : recording.events) {
    ProcessKind& kind = kinds[event.process];
    kind.coordinates |= event.domain == "Coordinator";
    if (!kind.name.empty()) continue;
    const auto mentions = [&](std::string_view word) { return event.domain.find(word) != std::string_view::npos; };
    kind.name = mentions("Engine") || mentions("Request") ? "schedule" : mentions("Execute") ? "forward" : "";
  }
  return kinds;
}

/// For each process, the pid of the scheduler that it is or descends from, or 0.
std::vector<std::int64_t> scheduler_pids(const std::vector<Process>& processes, const std::vector<ProcessKind>& kinds) {
  constexpr int max_ancestors = 64;  // Reused pids can form a cycle.
  std::map<std::pair<std::string_view, std::int64_t>, std::size_t> indexes;
  for (const Process& process : processes) indexes.try_emplace({process.host, process.pid}, indexes.size());

  std::vector<std::int64_t> pids;
  for (const Process& process : processes) {
    auto ancestor = indexes.find({process.host, process.pid});
    for (int depth = 0; ancestor != indexes.end() && kinds[ancestor->second].name != "schedule"; ++depth) {
      const std::optional<std::int64_t>& parent = processes[ancestor->second].parent_pid;
      ancestor = parent && depth < max_ancestors ? indexes.find({process.host, *parent}) : indexes.end();
    }
    pids.push_back(ancestor == indexes.end() ? 0 : ancestor->first.second);
  }
  return pids;
}

/// Kernels of different streams do not start in the order of their launch, so the operators are sorted first.
void draw_operator_lane(std::vector<Operator> operators, Lane& lane, Timeline& timeline) {
  std::ranges::stable_sort(operators, {}, &Operator::start_ns);
  for (const Operator& each : operators) {
    const std::int64_t start = each.start_ns / 1000;
    const std::int64_t end = each.end_ns / 1000;
    timeline.add_slice(lane, each.name, {static_cast<double>(start), static_cast<double>(end)}, "{}");
  }
  timeline.name_lane(lane);
}

}  // namespace

void draw_processes(const Recording& recording, Timeline& timeline) {
  const std::vector<Process>& processes = recording.processes;
  const std::vector<ProcessKind> kinds = kinds_of_processes(recording);
  const std::vector<std::int64_t> schedulers = scheduler_pids(processes, kinds);
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < processes.size(); ++index) order.push_back(index);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const std::string_view scheduler_host = schedulers[index] != 0 ? std::string_view(processes[index].host) : "";
    return std::tuple(!kinds[index].coordinates, schedulers[index], scheduler_host, kinds[index].name == "forward",
                      processes[index].pid);
  });

  std::int64_t sort_index = 0;
  for (const std::size_t index : order) {
    const Process& process = processes[index];
    const std::int64_t pid = timeline.pid_of(process.host, process.pid);
    const std::string label = process.dp_rank.empty() ? process.host : process.host + ",dp" + process.dp_rank;
    timeline.set_process_order(pid, sort_index++);
    timeline.name_process(pid, kinds[index].name.empty() ? std::to_string(process.pid) : std::string(kinds[index].name),
                          process.names_requests || pid != process.pid ? label : "");
  }
}

void draw_operators(const std::vector<OperatorFile>& files, bool orders_lanes, Timeline& timeline) {
  for (const auto& [name, operators] :
       {std::pair("Api", &OperatorFile::api_calls), std::pair("Kernel", &OperatorFile::kernels)}) {
    for (const OperatorFile& file : files) {
      if ((file.*operators).empty()) continue;
      const bool is_new = !timeline.knows_process(file.host, file.pid);
      const std::int64_t pid = timeline.pid_of(file.host, file.pid);
      if (is_new && pid != file.pid) timeline.name_process(pid, std::to_string(file.pid), file.host);
      draw_operator_lane(file.*operators, timeline.lane(pid, name, orders_lanes ? name : ""), timeline);
    }
  }
}

void draw_collectives(const std::vector<CapturedRank>& capture, Timeline& timeline) {
  StringSink args;
  for (const CapturedRank& rank : capture) {
    if (rank.collectives.empty()) continue;
    const bool is_new = !timeline.knows_process(rank.host, rank.pid);
    const std::int64_t pid = timeline.pid_of(rank.host, rank.pid);
    if (is_new) timeline.name_process(pid, fmt::format("rank {}", rank.rank), rank.host);
    std::vector<Collective> by_start = rank.collectives;
    std::ranges::stable_sort(by_start, {}, &Collective::start_ns);
    for (const Collective& collective : by_start) {
      JsonWriter(args, JsonStyle::trace)
          .begin_object()
          .member("rank", rank.rank)
          .member("communicator", collective.communicator)
          .member("bytes", collective.bytes)
          .member("ends_at", collective.completion_known ? "completion" : "launch")
          .end_object();
      timeline.add_slice(timeline.lane(pid, fmt::format("Collectives({})", collective.communicator), "Collectives"),
                         collective.operation,
                         {to_microseconds(collective.start_ns), to_microseconds(collective.end_ns)}, args.take());
    }
  }
}

void draw_foreign_traces(const std::vector<std::filesystem::path>& files, std::size_t first_index,
                         const InputWarnings& warnings, Timeline& timeline) {
  Progress progress("Merging traces", files.size());
  for (std::size_t index = 0; index < files.size(); ++index) {
    read_foreign_trace(files[index], fmt::format("_{}", first_index + index), warnings,
                       [&](const ForeignEvent& event) { timeline.add_foreign(event); });
    progress.advance();
  }
}

}  // namespace hccl_diag::serving
