#include "formats/ascend/files/write_profile.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/output/output_file.hpp"
#include "support/hash.hpp"

namespace hccl_diag::ascend {
namespace {

constexpr std::string_view note_name = "README.txt";
constexpr std::string_view note_words = "exported by hccl-diag";

}  // namespace

// `read_export_note` looks for these sentences, so a change to one must keep the old wording readable.
std::string_view describe(TimeSource source) {
  switch (source) {
    case TimeSource::device:
      return "The times were measured on the device.\n";
    case TimeSource::host:
      return "The device times are derived from host times, and were not measured on a device.\n";
    case TimeSource::launch:
      return "The device times are derived from host times, and were not measured on a device. Some or all of them\n"
             "show only the launch of the work, and not the transfer.\n";
  }
  return {};
}

void write_export_note(const std::filesystem::path& folder, std::int64_t rank, TimeSource source,
                       std::string_view remarks) {
  write_output_file(folder / note_name, fmt::format("Rank {}, {}.\n{}{}", rank, note_words, describe(source), remarks));
}

std::optional<TimeSource> read_export_note(const std::filesystem::path& folder) {
  if (!is_regular_file(folder / note_name)) return std::nullopt;
  std::string note = read_first_bytes(folder / note_name, 1000);
  std::erase(note, '\r');
  if (note.find(note_words) == std::string::npos) return std::nullopt;
  for (const TimeSource source : {TimeSource::device, TimeSource::launch}) {
    if (note.find(describe(source)) != std::string::npos) return source;
  }
  return TimeSource::host;
}

std::string host_uid_of(std::string_view host) { return std::to_string(hash_bytes(host) >> 32); }

void check_export_destination(const std::filesystem::path& staged, const std::filesystem::path& destination) {
  if (!is_directory(destination)) return;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator(destination)) {
    const std::string name = folder.filename();
    if (!name.starts_with("PROF_") && !name.ends_with("_ascend_pt")) continue;
    if (!read_export_note(folder)) {
      fail("{}: is a profile that hccl-diag did not write; export to another directory", folder.string());
    }
    if (!exists(staged / name)) {
      fail("{}: is left from an export of other ranks or another job; remove that, or export to another directory",
           folder.string());
    }
  }
}

}  // namespace hccl_diag::ascend
