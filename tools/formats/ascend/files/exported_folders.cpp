#include "formats/ascend/files/exported_folders.hpp"

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::ascend {
namespace {

constexpr std::string_view note_name = "README.txt";
constexpr std::string_view note_words = "exported by hccl-diag";

bool has_export_note(const std::filesystem::path& folder) {
  return is_regular_file(folder / note_name) &&
         read_first_bytes(folder / note_name, 100).find(note_words) != std::string::npos;
}

}  // namespace

void write_export_note(const std::filesystem::path& folder, std::int64_t rank, std::string_view remarks) {
  write_output_file(folder / note_name, fmt::format("Rank {}, {}.\n{}", rank, note_words, remarks));
}

void check_export_destination(const std::filesystem::path& staged, const std::filesystem::path& destination) {
  if (!is_directory(destination)) return;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator(destination)) {
    const std::string name = folder.filename();
    if (!name.starts_with("PROF_") && !name.ends_with("_ascend_pt")) continue;
    if (!has_export_note(folder)) {
      fail("{}: is a profile that hccl-diag did not write; export to another directory", folder.string());
    }
    if (!exists(staged / name)) {
      fail("{}: is left from an export of other ranks or another job; remove that, or export to another directory",
           folder.string());
    }
  }
}

}  // namespace hccl_diag::ascend
