#pragma once

#include <vector>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::collectives {

/// One op as msprof's stored figures and the timeline have it. Either may be null.
struct JoinedOp {
  const ascend::Op* stored = nullptr;
  const ascend::TimedOp* timed = nullptr;
  std::int64_t begin_ns = 0;  ///< 0 in files too old to say.
  std::int64_t end_ns = 0;
  /// Whether its start time is 0 or impossible, though other ops have one. `begin_ns` then only keeps it in order.
  bool lacks_time = false;

  const ascend::OpKey& key() const { return stored != nullptr ? stored->key : timed->key; }
};

/// Joins by name and, where a name repeats, by time. The timeline's ops count by themselves only if no figures were
/// stored. The result is in order of time.
std::vector<JoinedOp> join_ops(const ascend::Profile& profile);

}  // namespace hccl_diag::collectives
