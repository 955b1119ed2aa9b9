#pragma once

#include <vector>

#include "pipeline/program/program.hpp"

namespace hccl_diag::pipeline {

/// For each instruction: a set's wait, a wait's set, or `none`. Fails, naming every offending flag and its lines,
/// unless each flag is set once and awaited once.
std::vector<Index> pair_flags(const Program& program);

}  // namespace hccl_diag::pipeline
