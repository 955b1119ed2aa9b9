#include "serving/timeline/trace_tables.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::string_view row_id = "INTEGER PRIMARY KEY AUTOINCREMENT";

}  // namespace

TraceTables::TraceTables(sqlite::Database& database)
    : database_(database),
      slices_(sqlite::create_table(database, "slice",
                                   {{"id", row_id},
                                    {"timestamp", "INTEGER"},
                                    {"duration", "INTEGER"},
                                    {"name", "TEXT"},
                                    {"depth", "INTEGER"},
                                    {"track_id", "INTEGER"},
                                    {"cat", "TEXT"},
                                    {"args", "TEXT"},
                                    {"cname", "TEXT"},
                                    {"end_time", "INTEGER"},
                                    {"flag_id", "TEXT"}})),
      counters_(sqlite::create_table(database, "counter",
                                     {{"id", row_id},
                                      {"name", "TEXT"},
                                      {"pid", "TEXT"},
                                      {"timestamp", "INTEGER"},
                                      {"cat", "TEXT"},
                                      {"args", "TEXT"}})),
      flows_(sqlite::create_table(database, "flow",
                                  {{"id", row_id},
                                   {"flow_id", "TEXT"},
                                   {"name", "TEXT"},
                                   {"cat", "TEXT"},
                                   {"track_id", "INTEGER"},
                                   {"timestamp", "INTEGER"},
                                   {"type", "TEXT"}})) {}

TraceTables::Thread& TraceTables::thread(const std::string& pid, const std::string& tid) {
  const auto [thread, is_new] = threads_.try_emplace({pid, tid});
  if (is_new) {
    thread->second = {.track_id = std::ssize(threads_), .name = tid};
    process(pid);
  }
  return thread->second;
}

void TraceTables::add_slice(std::int64_t track_id, std::string_view name, std::int64_t time, std::int64_t duration,
                            std::string_view args_json, std::string_view category) {
  slices_.add({nullptr, time, duration, name, nullptr, track_id, category.empty() ? sqlite::Value() : category,
               args_json, nullptr, time + duration, nullptr});
}

void TraceTables::add_counter(std::string_view pid, std::string_view name, std::int64_t time,
                              std::string_view args_json) {
  counters_.add({nullptr, name, pid, time, nullptr, args_json});
}

void TraceTables::add_flow(std::int64_t track_id, std::string_view id, std::string_view name, std::string_view category,
                           std::int64_t time, char phase) {
  flows_.add({nullptr, id, name, category, track_id, time, std::string_view(&phase, 1)});
}

void TraceTables::finish() {
  sqlite::Inserter processes = sqlite::create_table(
      database_, "process",
      {{"pid", "TEXT PRIMARY KEY"}, {"process_name", "TEXT"}, {"label", "TEXT"}, {"process_sort_index", "INTEGER"}});
  for (const auto& [pid, process] : processes_) {
    processes.add({pid, process.name.value_or(pid), process.label, process.sort_index});
  }
  sqlite::Inserter threads = sqlite::create_table(database_, "thread",
                                                  {{"track_id", "INTEGER PRIMARY KEY"},
                                                   {"tid", "TEXT"},
                                                   {"pid", "TEXT"},
                                                   {"thread_name", "TEXT"},
                                                   {"thread_sort_index", "INTEGER"}});
  for (const auto& [ids, thread] : threads_) {
    threads.add({thread.track_id, ids.second, ids.first, thread.name, thread.sort_index});
  }
  for (sqlite::Inserter* table : {&slices_, &counters_, &flows_, &processes, &threads}) table->flush();
}

}  // namespace hccl_diag::serving
