#pragma once

#include "formats/ascend/files/discovery.hpp"
#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// Timelines and profiler databases are by far the largest files, and only they have message sizes and tasks.
enum class Timeline { where_figures_are_missing, always };

/// Reads one rank. Databases are preferred to text. A file that cannot be read goes into `Profile::problems`, and what
/// it should have told is taken from the others where possible. Any thread may call it.
Profile read_profile(const ProfileFolder& folder, Timeline timeline, collectives::TrackBuilder* tracks = nullptr);

}  // namespace hccl_diag::ascend
