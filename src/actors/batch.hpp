#pragma once

#include <vector>

#include "actors/runtime/batch_pool.hpp"
#include "actors/runtime/lane.hpp"
#include "events/comm.hpp"
#include "events/event.hpp"
#include "events/profiler_record.hpp"

namespace hccl_diag::actors {

/// One communicator's calls on their way: the collector fills in the calls, the tracker what follows from them, and
/// the reporter gives the batch back.
struct Batch : runtime::LaneBatch {
  std::vector<Event> events;
  std::vector<ProfilerRecord> records;
  bool is_whole = true;  ///< False if the tracker ran out of memory part way.

  const CommInfo& comm() const { return *static_cast<const CommInfo*>(source.get()); }
};

using BatchLease = runtime::Lease<Batch>;

}  // namespace hccl_diag::actors
