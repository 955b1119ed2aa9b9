#include "serving/read/load.hpp"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "io/output/human.hpp"
#include "io/parallel.hpp"
#include "serving/read/copies.hpp"
#include "serving/read/merge.hpp"
#include "serving/read/operator_file.hpp"
#include "serving/read/prof_events.hpp"
#include "serving/read/service_file.hpp"

namespace hccl_diag::serving {
namespace {

template <class File>
std::vector<File> read_all_sound(const char* label, std::size_t count, const std::function<File(std::size_t)>& read,
                                 const InputWarnings& warnings) {
  std::vector<std::optional<File>> results(count);
  std::vector<std::string> failures(count);
  {
    Progress progress(label, count);
    parallel_for(count, [&](std::size_t index) {
      try {
        results[index] = read(index);
      } catch (const std::runtime_error& error) {
        failures[index] = error.what();
      }
      progress.advance();
    });
  }
  std::vector<File> files;
  for (std::size_t index = 0; index < count; ++index) {
    if (std::optional<File>& result = results[index]) {
      files.push_back(std::move(*result));
    } else {
      warnings.skipped(failures[index]);
    }
  }
  return files;
}

void warn_of_gaps(const EventFile& file, const InputWarnings& warnings) {
  if (file.unreadable_messages > 0) {
    warnings.warn(fmt::format("{}: the attributes of {} are not valid JSON and were left out",
                              file.source.path.string(), counted(file.unreadable_messages, "event")));
  }
  if (file.source.lost_events > 0) {
    warnings.warn(fmt::format("{}: the recorder lost {}", file.source.path.string(),
                              counted(static_cast<std::uint64_t>(file.source.lost_events), "event")));
  }
}

}  // namespace

Recording load_recording(const Inputs& inputs, const InputWarnings& warnings) {
  std::vector<const ProfDirectory*> with_events;
  for (const ProfDirectory& directory : inputs.prof_directories) {
    if (!directory.events.empty()) {
      with_events.push_back(&directory);
    } else if (directory.traces.empty() && directory.operator_tables.empty()) {
      warnings.warn(fmt::format("{0}: is not exported yet; to include it, first run: msprof --export=on --output={0}",
                                directory.path.string()));
    }
  }
  const std::size_t service_count = inputs.service_files.size();
  std::vector<EventFile> files = read_all_sound<EventFile>(
      "Reading events", service_count + with_events.size(),
      [&](std::size_t index) {
        return index < service_count ? read_service_file(inputs.service_files[index])
                                     : read_prof_events(*with_events[index - service_count]);
      },
      warnings);
  drop_copies(files, warnings.warn);
  for (const EventFile& file : files) warn_of_gaps(file, warnings);
  return merge_event_files(std::move(files));
}

std::vector<OperatorFile> load_operator_files(const Inputs& inputs, const InputWarnings& warnings) {
  std::vector<OperatorFile> files = read_all_sound<OperatorFile>(
      "Reading operators", inputs.operator_files.size(),
      [&](std::size_t index) { return read_operator_file(inputs.operator_files[index]); }, warnings);
  drop_copies(files, warnings.warn);
  return files;
}

}  // namespace hccl_diag::serving
