#include <fmt/format.h>

#include <algorithm>

#include "serving/timeline/draw.hpp"

namespace hccl_diag::serving {
namespace {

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
