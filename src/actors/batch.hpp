#pragma once

#include <vector>

#include "actors/runtime/batch_pool.hpp"
#include "actors/runtime/lane.hpp"
#include "backends/profapi/record_block.hpp"
#include "events/comm.hpp"
#include "events/event.hpp"

namespace hccl_diag::actors {

/// One communicator's calls on their way: the collector fills in the calls, the tracker what follows from them, and
/// the reporter gives the batch back.
struct Batch : runtime::LaneBatch {
  std::vector<Event> events;
  std::vector<profapi::RecordBlock> records;  ///< A block for each epoch. The first is reused.
  bool is_whole = true;                       ///< False if the tracker ran out of memory part way.

  const CommInfo& comm() const { return *static_cast<const CommInfo*>(source.get()); }

  /// Empties what the last tracker filled in, and keeps the memory.
  void clear_results() {
    events.clear();
    records.resize(1);
    records.front().clear();
  }
};

using BatchLease = runtime::Lease<Batch>;

}  // namespace hccl_diag::actors
