#include "export/tables/breakdown_rows.hpp"

#include <cmath>
#include <memory>

#include "analysis/breakdown/breakdown.hpp"

namespace hccl_diag::collectives {
namespace {

sqlite::Value known_ns(double time) { return std::isnan(time) ? sqlite::Value() : sqlite::Value(std::llround(time)); }

void list_step_times(const Job& job, const Splits& splits, const AddRow& add) {
  std::map<Rank, sqlite::Value> stage_of;
  const std::vector<PipelineStage> stages = pipeline_stages(break_down(job, splits));
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const Rank rank : stages[stage].ranks) stage_of[rank] = stage;
  }
  for (const RankRecord& rank : job.ranks) {
    const auto add_time = [&](const sqlite::Value& step, const TimeParts& time) {
      add({rank.rank, stage_of[rank.rank], step, known_ns(time.length), known_ns(time.compute),
           known_ns(time.exposed_communication), known_ns(time.copy), known_ns(time.idle), known_ns(time.communication),
           known_ns(time.exposed_wait), known_ns(time.exposed_transfer), known_ns(time.overlap),
           known_ns(time.bubble)});
    };
    const RankStepTimes times = step_times_of(job, rank, splits);
    add_time({}, times.total);
    for (const auto& [number, time] : times.steps) add_time(number, time);
  }
}

void list_kernels(const Job& job, const AddRow& add) {
  for (const RankRecord& rank : job.ranks) {
    for (const auto& [name, total] : kernel_totals_of(rank)) {
      add({rank.rank, name, total.count, total.time, total.shortest, total.longest});
    }
  }
}

void list_idle_gaps(const Job& job, const Splits& splits, const AddRow& add) {
  for (const RankRecord& rank : job.ranks) {
    if (rank.tracks.empty()) continue;
    for (const IdleGap& gap : explain_idle_gaps(rank, step_times_of(job, rank, splits).longest_gaps)) {
      add({rank.rank, gap.period.begin, gap.period.end, gap.period.length(),
           gap.launched_late ? sqlite::Value(*gap.launched_late) : sqlite::Value(),
           gap.host_activity.empty() ? sqlite::Value() : sqlite::Value(gap.host_activity),
           known_ns(gap.host_share * static_cast<double>(gap.period.length()))});
    }
  }
}

}  // namespace

std::vector<ExportTable> breakdown_tables(const Job& job) {
  const auto splits = std::make_shared<const Splits>(job, align_clocks(job));
  const auto number = integer_column;
  // clang-format off
  return {
      {"breakdown",
       {number("rank"), number("stage"), number("step"), number("length_ns"), number("compute_ns"),
        number("exposed_communication_ns"), number("copy_ns"), number("idle_ns"), number("communication_ns"),
        number("exposed_wait_ns"), number("exposed_transfer_ns"), number("overlap_ns"), number("bubble_ns")},
       [splits](const Job& same, const AddRow& add) { list_step_times(same, *splits, add); }},
      {"kernels",
       {number("rank"), text_column("name"), number("count"), number("time_ns"), number("shortest_ns"),
        number("longest_ns")},
       list_kernels},
      {"idle_gaps",
       {number("rank"), number("begin_ns"), number("end_ns"), number("duration_ns"), number("launched_late"),
        text_column("host_activity"), number("host_activity_ns")},
       [splits](const Job& same, const AddRow& add) { list_idle_gaps(same, *splits, add); }},
  };
  // clang-format on
}

}  // namespace hccl_diag::collectives
