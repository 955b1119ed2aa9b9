#pragma once

#include "analysis/slow/slow.hpp"
#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// Gives the worst culprits, unless their host is at fault, the kernels that are slower than on their peers. It reads
/// the compute of only these ranks and of a few sound ones of their stage, and nothing if the input holds none.
void add_slow_kernels(SlowAnalysis& slow, const JobSource& source, Selection selection);

}  // namespace hccl_diag::collectives
