// An export is a folder for each rank, named like those of real profiles. A README.txt in each tells ours from
// those, and says where its times come from, since the profile formats have no field for that.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// Returns the lines that tell a user where the times come from.
std::string_view describe(TimeSource source);

void write_export_note(const std::filesystem::path& folder, std::int64_t rank, TimeSource source,
                       std::string_view remarks);

/// Returns where the folder's times come from, or nothing if the folder is not an export of ours.
std::optional<TimeSource> read_export_note(const std::filesystem::path& folder);

/// Returns the number that stands for a host in an export. A real profiler derives it from the host's MAC addresses.
std::string host_uid_of(std::string_view host);

/// Throws `Error` unless each rank's folder in `destination` is one of ours, and one in `staged` will replace it. Any
/// other would be destroyed, or read together with the new ones as one job.
void check_export_destination(const std::filesystem::path& staged, const std::filesystem::path& destination);

}  // namespace hccl_diag::ascend
