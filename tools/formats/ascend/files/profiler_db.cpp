// ascend_pytorch_profiler_N.db and msprof_*.db. Names are ids into STRING_IDS or into an ENUM_ table of the same file.

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/readers.hpp"
#include "formats/ascend/files/timed_ops.hpp"
#include "io/error.hpp"

namespace hccl_diag::ascend {
namespace {

/// Looks names up as they are needed: STRING_IDS also holds every call stack.
class NameTable {
 public:
  NameTable(const sqlite::Database& database, std::string_view table, std::string_view column, TextPool& text)
      : text_(text) {
    if (database.has_table(table))
      query_ = database.prepare(fmt::format("SELECT {} FROM {} WHERE id = ?", column, table));
  }

  std::string_view operator()(const sqlite::Statement& row, int column) {
    if (row.type(column) != sqlite::Type::integer || !query_) return text_.intern(row.text(column));
    const auto [name, is_new] = names_.try_emplace(row.integer(column));
    if (is_new) {
      query_->bind(0, name->first);
      if (query_->step()) name->second = text_.intern(query_->text(0));
      query_->reset();
    }
    return name->second;
  }

 private:
  TextPool& text_;
  std::optional<sqlite::Statement> query_;
  std::unordered_map<std::int64_t, std::string_view> names_;
};

Interval interval_in(const sqlite::Statement& row, int begin_column) {
  const std::int64_t begin = bounded_ns(row.integer(begin_column));
  return {begin, std::max(begin, bounded_ns(row.integer(begin_column + 1)))};
}

class ProfilerDatabase {
 public:
  ProfilerDatabase(const std::filesystem::path& path, Profile& profile)
      : database_(open_database(path)), profile_(profile), strings_(database_, "STRING_IDS", "value", profile.text) {}

  void read() {
    if (!database_.has_table("STRING_IDS")) fail("is not a profiler's database: it has no table STRING_IDS");
    if (database_.has_table("COMMUNICATION_OP")) read_ops();
    if (database_.has_table("COMMUNICATION_TASK_INFO") && database_.has_table("TASK")) read_tasks();
    store_timed_ops(std::move(ops_), std::move(tasks_), profile_);
    if (profile_.facts.steps.rows.empty()) {
      profile_.facts.steps = whole_run_table(overlap_of(computing(), profile_.timed_ops), profile_.timed_ops);
    }
    if (database_.has_table("STEP_TIME")) {
      for (auto row = select_columns(database_, "STEP_TIME", {"id", "startNs"}); row.step();) {
        mark_step(profile_, row.integer(0), bounded_ns(row.integer(1)));
      }
    }
    if (profile_.tracks == nullptr) return;
    if (database_.has_table("COMPUTE_TASK_INFO") && database_.has_table("TASK")) read_kernels();
    for (const char* table : {"PYTORCH_API", "CANN_API"}) {
      if (database_.has_table(table)) read_host_ranges(table);
    }
  }

 private:
  void read_ops() {
    NameTable data_types(database_, "ENUM_HCCL_DATA_TYPE", "name", profile_.text);
    for (auto row = select_columns(
             database_, "COMMUNICATION_OP",
             {"opName", "groupName", "startNs", "endNs", "opId?", "dataType?", "count?", "algType?", "rankSize?"});
         row.step();) {
      if (!row.is_null(4)) op_indices_[row.integer(4)] = ops_.size();
      TimedOp& op = ops_.emplace_back(timed_op_named(strings_(row, 0), strings_(row, 1), profile_.text));
      const Interval time = interval_in(row, 2);
      op.begin_ns = time.begin_ns;
      op.end_ns = time.end_ns;
      op.data_type = data_types(row, 5);
      if (!row.is_null(6) && row.integer(6) >= 0) op.count = row.integer(6);
      op.algorithm = strings_(row, 7);
      op.group_size = std::max(rank_or_none(row.integer(8)), 0);
    }
  }

  void read_tasks() {
    NameTable transports(database_, "ENUM_HCCL_TRANSPORT_TYPE", "name", profile_.text);
    NameTable links(database_, "ENUM_HCCL_LINK_TYPE", "name", profile_.text);
    NameTable rdma_types(database_, "ENUM_HCCL_RDMA_TYPE", "name", profile_.text);
    std::unordered_map<std::int64_t, std::size_t> task_indices;
    for (auto row = select_columns(database_, "COMMUNICATION_TASK_INFO",
                                   {"globalTaskId", "opId", "taskType", "transportType", "linkType", "size",
                                    "notifyId?", "planeId", "srcRank", "dstRank", "rdmaType?", "isMaster?"});
         row.step();) {
      const auto op = op_indices_.find(row.integer(1));
      if (op == op_indices_.end() || strings_(row, 2) == "N/A") continue;  // Level0 knows nothing about its tasks.
      task_indices[row.integer(0)] = tasks_.size();
      tasks_.emplace_back(op->second,
                          Task{.name = strings_(row, 2),
                               .transport = transports(row, 3),
                               .link = links(row, 4),
                               .begin_ns = -1,
                               .bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(row.integer(5), 0)),
                               .notify_id = static_cast<std::uint64_t>(row.integer(6)),
                               .plane = rank_or_none(row.integer(7)),
                               .local_rank = rank_or_none(row.integer(8)),
                               .remote_rank = rank_or_none(row.integer(9)),
                               .rdma_payload = rdma_types(row, 10) == "RDMA_SEND_PAYLOAD",
                               .on_master = row.integer(11) == 1});
    }
    for (auto row = select_columns(database_, "TASK", {"globalTaskId", "startNs", "endNs"}); row.step();) {
      const auto index = task_indices.find(row.integer(0));
      if (index == task_indices.end()) continue;
      const Interval time = interval_in(row, 1);
      tasks_[index->second].second.begin_ns = time.begin_ns;
      tasks_[index->second].second.end_ns = time.end_ns;
    }
    std::erase_if(tasks_, [](const auto& task) { return task.second.begin_ns < 0; });
  }

  void read_kernels() {
    std::unordered_map<std::int64_t, std::string_view> names;
    for (auto row = select_columns(database_, "COMPUTE_TASK_INFO", {"globalTaskId", "name?"}); row.step();) {
      names[row.integer(0)] = strings_(row, 1);
    }
    std::unordered_map<std::int64_t, std::int64_t> launches;
    if (database_.has_table("CANN_API")) {
      for (auto row = select_columns(database_, "CANN_API", {"connectionId?", "startNs"}); row.step();) {
        if (!row.is_null(0)) launches[row.integer(0)] = row.integer(1);
      }
    }
    for (auto row =
             select_columns(database_, "TASK", {"globalTaskId", "startNs", "endNs", "streamId?", "connectionId?"});
         row.step();) {
      const auto name = names.find(row.integer(0));
      if (name == names.end() || row.integer(1) <= 0 || !is_compute_task("KERNEL_", name->second)) continue;
      const auto launch = row.is_null(4) ? launches.end() : launches.find(row.integer(4));
      profile_.tracks->add_work(static_cast<std::uint32_t>(row.integer(3)),
                                compute_span(interval_in(row, 1), launch == launches.end() ? 0 : launch->second),
                                name->second);
    }
  }

  /// A thread's id is the low half of `globalTid`.
  void read_host_ranges(std::string_view table) {
    for (auto row = select_columns(database_, table, {"startNs", "endNs?", "globalTid?", "name?"}); row.step();) {
      if (!row.is_null(3)) add_host_range(profile_, row.integer(2), interval_in(row, 0), strings_(row, 3));
    }
  }

  std::vector<Interval> computing() const {
    std::vector<Interval> intervals;
    if (!database_.has_table("COMPUTE_TASK_INFO") || !database_.has_table("TASK")) return intervals;
    for (auto row = database_.prepare(
             "SELECT startNs, endNs FROM TASK WHERE globalTaskId IN (SELECT globalTaskId FROM COMPUTE_TASK_INFO)");
         row.step();) {
      intervals.push_back(interval_in(row, 0));
    }
    return intervals;
  }

  sqlite::Database database_;
  Profile& profile_;
  NameTable strings_;
  std::vector<TimedOp> ops_;
  std::unordered_map<std::int64_t, std::size_t> op_indices_;
  std::vector<std::pair<std::size_t, Task>> tasks_;
};

}  // namespace

void read_profiler_db_facts(const std::filesystem::path& path, RankFacts& facts) {
  const sqlite::Database database = open_database(path);
  if (database.has_table("HOST_INFO")) {
    if (auto row = select_columns(database, "HOST_INFO", {"hostUid", "hostName"}); row.step()) {
      facts.host_id = row.text(0);
      facts.host = row.text(1);
    }
  }
  if (database.has_table("RANK_DEVICE_MAP")) {
    if (auto row = select_columns(database, "RANK_DEVICE_MAP", {"deviceId"}); row.step()) facts.device = row.integer(0);
  }
  if (database.has_table("META_DATA")) {
    for (auto row = select_columns(database, "META_DATA", {"name", "value"}); row.step();) {
      read_metadata_value(row.text(0), row.text(1), path, facts);
    }
  }
}

void read_profiler_db_ops(const std::filesystem::path& path, Profile& profile) {
  ProfilerDatabase(path, profile).read();
}

}  // namespace hccl_diag::ascend
