#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/sqlite/inserter.hpp"

namespace hccl_diag::serving {

/// The timeline as MindStudio Insight reads it from profiler.db: the tables process, thread, slice, counter and flow.
/// Times are in nanoseconds.
class TraceTables {
 public:
  struct Process {
    std::optional<std::string> name;
    std::optional<std::string> label;
    std::optional<std::int64_t> sort_index;
  };

  struct Thread {
    std::int64_t track_id = 0;
    std::string name;
    std::int64_t sort_index = 0;
  };

  explicit TraceTables(sqlite::Database& database);

  /// These find or create a row. The caller may change the row until `finish` writes it.
  Process& process(const std::string& pid) { return processes_[pid]; }
  Thread& thread(const std::string& pid, const std::string& tid);

  void add_slice(std::int64_t track_id, std::string_view name, std::int64_t time, std::int64_t duration,
                 std::string_view args_json, std::string_view category = {});
  void add_counter(std::string_view pid, std::string_view name, std::int64_t time, std::string_view args_json);
  void add_flow(std::int64_t track_id, std::string_view id, std::string_view name, std::string_view category,
                std::int64_t time, char phase);

  void finish();

 private:
  sqlite::Database& database_;
  sqlite::Inserter slices_;
  sqlite::Inserter counters_;
  sqlite::Inserter flows_;
  std::map<std::string, Process> processes_;
  std::map<std::pair<std::string, std::string>, Thread> threads_;
};

}  // namespace hccl_diag::serving
