#pragma once

#include <cstddef>

#include "formats/source/input_file.hpp"

namespace hccl_diag::collectives {

/// The place of the oldest of one process's segments that is needed to tell where it stands. That is the newest,
/// unless it has just been begun or the process has long written nothing but heartbeats.
std::size_t first_telling_segment(const InputFiles& segments);

}  // namespace hccl_diag::collectives
