#include "formats/archive/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "backends/capture/format/file_names.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t archive_block_bytes = 64 << 10;
/// What a member costs in memory beside its name and content, so that countless empty ones meet the limit too.
constexpr std::uint64_t member_overhead = 1024;

bool is_capture_name(std::string_view name) {
  return name.ends_with(capture::segment_extension) || name.ends_with(capture::ring_extension);
}

/// A file that cannot be read is left to the readers of formats.
bool may_be_archive(const InputFile& file) {
  try {
    return is_archive_head(file.read(0, archive_head_bytes));
  } catch (const Error&) {
    return false;
  }
}

class ArchiveLoader {
 public:
  ArchiveLoader(const WarningSink& warn, const ArchiveLimits& limits) : warn_(warn), limits_(limits) {}

  /// Returns false if it is no archive of ours.
  bool load(const fs::path& path, bool is_named) {
    const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
    archive_read_support_filter_gzip(reader.get());
    archive_read_support_filter_zstd(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_set_options(reader.get(), "read_concatenated_archives");
    if (archive_read_open_filename(reader.get(), path.c_str(), archive_block_bytes) != ARCHIVE_OK) {
      if (is_named && archive_errno(reader.get()) != EILSEQ) warn_of_damage(path, reader.get());
      return false;
    }

    bool is_ours = is_named;
    archive_entry* entry = nullptr;
    int status = ARCHIVE_OK;
    while ((status = archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
      const char* const name = archive_entry_pathname(entry);
      if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG) continue;
      is_ours = is_ours || is_capture_name(name);
      if (!is_ours) return false;
      if (!is_capture_name(name) || archive_entry_hardlink(entry) != nullptr) continue;
      const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
      if (!load_member(path / fs::path(name).filename(), size, reader.get())) break;
    }
    if (is_ours && status != ARCHIVE_EOF) warn_of_damage(path, reader.get());
    return is_ours;
  }

  const InputFiles& members() const { return members_; }

 private:
  /// Returns false if the archive breaks off in it.
  bool load_member(const fs::path& label, std::uint64_t size, archive* reader) {
    if (size > limits_.member_bytes) {
      warn_(fmt::format("{}: left out, as it is larger than {}", label.string(),
                        format_bytes(static_cast<double>(limits_.member_bytes))));
      return true;
    }
    total_ += size + label.native().size() + member_overhead;
    if (total_ > limits_.total_bytes) {
      fail("{}: the archives hold more than the {} that may be read into memory; unpack them with tar",
           label.parent_path().string(), format_bytes(static_cast<double>(limits_.total_bytes)));
    }
    std::string bytes(size, '\0');
    std::size_t filled = 0;
    for (la_ssize_t got = 1; filled < size && got > 0;
         filled += static_cast<std::size_t>(std::max<la_ssize_t>(got, 0))) {
      got = archive_read_data(reader, &bytes[filled], std::min(size - filled, archive_block_bytes));
    }
    bytes.resize(filled);
    // A part of a segment is good as far as it goes, but a part of a ring would hide communicators.
    if (filled == size || label.extension() == capture::segment_extension) {
      members_.push_back(file_in_memory(label, std::move(bytes)));
    }
    return filled == size;
  }

  void warn_of_damage(const fs::path& path, archive* reader) const {
    const char* const cause = archive_error_string(reader);
    warn_(fmt::format("{}: the archive is damaged or cut short ({}); read what precedes that", path.string(),
                      cause != nullptr ? cause : "no cause given"));
  }

  const WarningSink& warn_;
  ArchiveLimits limits_;
  InputFiles members_;
  std::uint64_t total_ = 0;
};

}  // namespace

std::uint64_t ArchiveLimits::half_of_memory() {
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(::getpagesize()) / 2;
}

bool is_archive_head(std::string_view head) {
  constexpr std::size_t tar_magic_offset = 257;
  return head.starts_with("\x1f\x8b") || head.starts_with("\x28\xb5\x2f\xfd") ||
         (head.size() > tar_magic_offset && head.substr(tar_magic_offset).starts_with("ustar"));
}

InputFiles with_archive_members(const InputFiles& files, std::span<const fs::path> named, const WarningSink& warn,
                                const ArchiveLimits& limits) {
  ArchiveLoader loader(warn, limits);
  InputFiles result;
  for (const auto& file : files) {
    const fs::path& path = file->path();
    const bool is_named =
        std::ranges::any_of(named, [&](const fs::path& one) { return one.native() == path.native(); });
    // Looking into every segment of a large job would cost more than some analyses do.
    const bool is_candidate = file->is_on_disk() && (is_named || !is_capture_name(path.native()));
    if (!is_candidate || !may_be_archive(*file) || !loader.load(path, is_named)) result.push_back(file);
  }
  result.insert(result.end(), loader.members().begin(), loader.members().end());
  return result;
}

}  // namespace hccl_diag::collectives
