#include "export/tables/table_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "analysis/breakdown/breakdown.hpp"

namespace hccl_diag::collectives {
namespace {

using sqlite::Value;

template <class T>
Value unless(T value, std::type_identity_t<T> missing) {
  return value == missing ? Value() : Value(value);
}

template <class Enum>
Value name_unless(Enum value, Enum missing) {
  return value == missing ? Value() : Value(name_of(value));
}

std::string_view state_word(CallState state) {
  switch (state) {
    case CallState::open:
      return "open";
    case CallState::completed:
      return "completed";
    case CallState::seen_complete:
      return "seen_complete";
    case CallState::failed:
      return "failed";
    case CallState::cancelled:
      return "cancelled";
    case CallState::launch_only:
      return "launch_only";
    case CallState::end_unknown:
      break;
  }
  return "end_unknown";
}

Value span_length(Time begin, Time end) { return begin == 0 || end < begin ? Value() : Value(end - begin); }

Value step_at(const RankRecord& rank, Time time) {
  const auto later = std::ranges::upper_bound(rank.steps, time, {}, &Step::time);
  return later == rank.steps.begin() ? Value() : Value(std::prev(later)->number);
}

/// An address is stored as text, because it need not fit a signed 64-bit integer.
std::string address_text(std::uint64_t address) { return address == 0 ? "" : fmt::format("{:#x}", address); }

void list_ranks(const Job& job, const AddRow& add) {
  for (const RankRecord& rank : job.ranks) {
    add({rank.rank, unless<std::string_view>(rank.host, ""), unless(rank.pid, 0),
         unless<std::string_view>(rank.program, ""), rank.life.exit ? Value(rank.life.exit->status) : Value(),
         rank.lost(), rank.damaged});
  }
}

void list_members(const Job& job, const AddRow& add) {
  for (const Communicator& comm : job.communicators) {
    for (Rank rank = 0; rank < comm.size(); ++rank) {
      add({comm.name, comm.size(), rank, unless(comm.members[rank], no_rank)});
    }
  }
}

void list_ops(const Job& job, const AddRow& add) {
  for (const RankRecord& rank : job.ranks) {
    std::vector<std::string> sites;
    for (const CallSite& site : rank.call_sites) {
      sites.push_back(site.module.empty() ? "" : fmt::format("{}+{:#x}", site.module, site.offset));
    }
    for (const auto& [member, call, op] : calls_in_time_order(rank)) {
      const Shape& shape = rank.shape_of(*call);
      const Communicator& comm = job.communicator(*member);
      // clang-format off
      add({rank.rank, comm.name, op.is_point_to_point(), op.number(), name_of(shape.kind), state_word(call->state),
           unless(call->begin, 0), unless(call->end, 0), span_length(call->start(), call->end),
           shape.count, shape.bytes, name_unless(shape.data_type, DataType::other),
           name_unless(shape.reduce, ReduceOp::none), unless(comm.global_rank(shape.root), no_rank),
           unless(comm.global_rank(shape.peer), no_rank), unless(shape.tag, no_tag), member->rank,
           unless(shape.root, no_rank), unless(shape.peer, no_rank), member->device, unless(shape.thread, 0),
           shape.blocking, name_of(shape.mode), name_unless(shape.engine, Engine::none),
           unless(rank.name(shape.algorithm), ""), step_at(rank, call->begin),
           unless<std::string_view>(sites[call->call_site], ""), unless(call->arrival, 0), unless(shape.stream, 0)});
      // clang-format on
    }
  }
}

void list_tasks(const Job& job, const AddRow& add) {
  for (const RankRecord& rank : job.ranks) {
    for (const Membership& member : rank.memberships) {
      const Communicator& comm = job.communicator(member);
      for (const Task& task : member.tasks) {
        // clang-format off
        add({rank.rank, comm.name, task.op.is_point_to_point(), unless(task.op.number(), 0), name_of(task.type),
             unless(rank.name(task.name), ""), unless(task.begin, 0), unless(task.end, 0),
             span_length(task.begin, task.end), task.bytes, unless(comm.global_rank(task.peer), no_rank),
             unless(task.peer, no_rank), name_unless(task.link, Link::unknown), member.device, task.stream, task.id,
             task.main_stream, unless(task.notify, UINT64_MAX),
             unless<std::string_view>(address_text(task.source), ""),
             unless<std::string_view>(address_text(task.destination), "")});
        // clang-format on
      }
    }
  }
}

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

std::vector<ExportTable> export_tables(const Job& job) {
  const auto number = integer_column;
  const auto text = text_column;
  // clang-format off
  std::vector<ExportTable> tables = {
      {"ops",
       {number("rank"), text("comm"), number("point_to_point"), number("number"), text("kind"), text("state"),
        number("begin_ns"), number("end_ns"), number("duration_ns"), number("count"), number("bytes"),
        text("data_type"), text("reduce"), number("root"), number("peer"), number("tag"), number("comm_rank"),
        number("comm_root"), number("comm_peer"), number("device"), number("thread"), number("blocking"), text("mode"),
        text("engine"), text("algorithm"), number("step"), text("call_site"), number("arrival_ns"), number("stream")},
       list_ops},
      {"tasks",
       {number("rank"), text("comm"), number("point_to_point"), number("number"), text("type"), text("kernel"),
        number("begin_ns"), number("end_ns"), number("duration_ns"), number("bytes"), number("peer"),
        number("comm_peer"), text("link"), number("device"), number("stream"), number("task_id"),
        number("main_stream"), number("notify"), text("source"), text("destination")},
       list_tasks},
      {"members", {text("comm"), number("size"), number("comm_rank"), number("rank")}, list_members},
      {"ranks",
       {number("rank"), text("host"), number("pid"), text("program"), number("exit_status"), number("lost"),
        number("damaged")},
       list_ranks},
  };
  // clang-format on
  std::ranges::move(breakdown_tables(job), std::back_inserter(tables));
  return tables;
}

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
