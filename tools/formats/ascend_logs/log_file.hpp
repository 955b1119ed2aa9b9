#pragma once

#include <vector>

#include "formats/ascend_logs/entry.hpp"
#include "formats/source/input_file.hpp"

namespace hccl_diag::collectives::logs {

/// Reads a plog, console output or one of torch_npu's status files, gzipped or not, a block at a time. Any other file
/// has no writers. One that is damaged gives a warning, and the writers of its intact part.
std::vector<Writer> read_log_file(const InputFile& file, const WarningSink& warn);

/// Whether its name shows that it is data or source code, which is not worth searching.
bool is_named_as_no_log(const std::filesystem::path& path);

}  // namespace hccl_diag::collectives::logs
