#include <fmt/format.h>

#include "serving/analysis/analysis.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {

void write_span_tables(const Recording& recording, const std::vector<std::string>& further_names,
                       const TableOutput& output) {
  for (const std::string_view name : span_names_with(further_names)) {
    TableWriter table(
        output, as_file_name(name),
        {{"span_name"}, {"start_datetime"}, {"end_datetime"}, {"during_time(ms)"}, {"hostname"}, {"pid"}});
    for (const Event& event : recording.events) {
      if (event.name != name) continue;
      table.add({name, output.zone.at(event.wall_time.start).to_microseconds(),
                 output.zone.at(event.wall_time.end).to_microseconds(), round_like_numpy(event.duration() / 1000, 3),
                 recording.processes[event.process].host, event.pid});
    }
    if (!table.finish() && std::ranges::count(further_names, name) != 0) {
      output.warn(fmt::format("no span is named \"{}\"", name));
    }
  }
}

}  // namespace hccl_diag::serving
