#include "serving/read/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "io/output/human.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::serving {
namespace {

template <class Record, class Identity>
bool begins(const std::vector<Record>& part, const std::vector<Record>& whole, Identity identity) {
  return std::ranges::mismatch(part, whole, {}, identity, identity).in1 == part.end();
}

bool is_copy_of(const EventFile& part, const EventFile& whole) {
  const auto identity = [](const Event& event) { return std::tuple(event.start, event.end, event.pid, event.name); };
  return part.source.host == whole.source.host && begins(part.ids, whole.ids, std::identity{}) &&
         begins(part.events, whole.events, identity);
}

bool is_copy_of(const OperatorFile& part, const OperatorFile& whole) {
  const auto identity = [](const Operator& each) { return std::pair(each.start_ns, each.end_ns); };
  return begins(part.kernels, whole.kernels, identity) && begins(part.communications, whole.communications, identity);
}

const std::filesystem::path& path_of(const EventFile& file) { return file.source.path; }
const std::filesystem::path& path_of(const OperatorFile& file) { return file.path; }

bool has_records(const EventFile& file) { return !file.events.empty(); }
bool has_records(const OperatorFile& file) { return !file.kernels.empty() || !file.communications.empty(); }

template <class File>
void keep_originals(std::vector<File>& files, const WarningSink& warn) {
  std::vector<File> kept;
  std::map<std::filesystem::path, std::vector<std::size_t>> kept_by_name;
  for (File& file : files) {
    std::vector<std::size_t>& namesakes = kept_by_name[path_of(file).filename()];
    const auto twin = std::ranges::find_if(
        namesakes, [&](std::size_t index) { return is_copy_of(file, kept[index]) || is_copy_of(kept[index], file); });
    if (twin == namesakes.end() || !has_records(file)) {
      if (has_records(file)) namesakes.push_back(kept.size());
      kept.push_back(std::move(file));
      continue;
    }
    File& original = kept[*twin];
    if (!is_copy_of(file, original)) std::swap(file, original);
    warn(fmt::format("{}: ignored as a copy of {}", path_of(file).string(), path_of(original).string()));
  }
  files = std::move(kept);
}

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

void drop_copies(std::vector<EventFile>& files, const WarningSink& warn) { keep_originals(files, warn); }

void drop_copies(std::vector<OperatorFile>& files, const WarningSink& warn) { keep_originals(files, warn); }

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
