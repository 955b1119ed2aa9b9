// Captures in tar archives. Members are read into memory and never unpacked, so their names, links and modes can
// touch nothing on disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "formats/source/input_file.hpp"

namespace hccl_diag::collectives {

struct ArchiveLimits {
  std::uint64_t member_bytes = std::uint64_t{257} << 20;  ///< The largest crash ring; segments are far smaller.
  std::uint64_t total_bytes = half_of_memory();           ///< The limit for all archives together.

  static std::uint64_t half_of_memory();
};

inline constexpr std::size_t archive_head_bytes = 262;

/// Whether a file that begins with these bytes may be an archive: they are those of gzip, Zstandard or tar.
bool is_archive_head(std::string_view head);

/// `files`, with the segments and crash rings of each archive among them in its place, after all others. An archive
/// that is not one of `named`, but was found in a directory, counts only if it begins with a capture. Damage is warned
/// of, and what precedes it is kept. Throws `Error` if the total is over the limit.
InputFiles with_archive_members(const InputFiles& files, std::span<const std::filesystem::path> named,
                                const WarningSink& warn, const ArchiveLimits& limits = {});

}  // namespace hccl_diag::collectives
