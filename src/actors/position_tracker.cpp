#include "actors/position_tracker.hpp"

#include "actors/runtime/faults.hpp"

namespace hccl_diag::actors {

void PositionTracker::on(BatchLease batch) {
  const CommInfo& comm = batch->comm();
  // Even after a fault the batch goes on, because it may be the one that opens or closes its communicator.
  batch->is_whole = runtime::contain_faults([&] {
    batch->clear_results();
    comms_.try_emplace(comm.id, comm.profiled, table_).first->second.track(*batch);
  });
  if (batch->closed) comms_.erase(comm.id);
  reporter_.try_send(std::move(batch));
}

}  // namespace hccl_diag::actors
