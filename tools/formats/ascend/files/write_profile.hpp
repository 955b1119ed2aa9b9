// Writes Ascend's profile formats, for the exports and for the cluster analysis.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/ascend/files/profile.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::ascend {

// An export is a folder for each rank, named like those of real profiles. A README.txt in each tells ours from
// those, and says where its times come from, since the profile formats have no field for that.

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

/// Writes `parent`/rankN_ascend_pt in both forms of PyTorch's profiler, text and databases, as far as msprof-analyze
/// reads them. `remarks` go into its README.txt.
void write_profile(const Profile& profile, const std::filesystem::path& parent, std::string_view remarks);

/// These write the two databases of `write_profile`. The files must not exist yet.
void write_analysis_db(const Profile& profile, const std::filesystem::path& path);
void write_profiler_db(const Profile& profile, std::string_view group_info_json, const std::filesystem::path& path);

// Writes the values of communication.json and communication_matrix.json, which the cluster files repeat.

void write_times(JsonWriter& json, const OpTimes& times);

/// Writes one member of the bandwidth block. An absent ratio of large packets is left out.
void write_traffic(JsonWriter& json, const Traffic& traffic, std::span<const Packets> packets);

/// Writes the JSON object that describes an op.
void write_op(JsonWriter& json, const Op& op, const Profile& profile);

/// Writes the member "SOURCE-TARGET" of the link matrix.
void write_link(JsonWriter& json, const Link& link);

}  // namespace hccl_diag::ascend
