#include "adapters/mpi/call.hpp"

#include <utility>

namespace hccl_diag::mpi {

void Op::begin(const HcclDiagOp& op) {
  op_ = op;
  op_.call_site = call_site_;
  op_.flags = mode_ == Mode::blocking ? HCCL_DIAG_OP_BLOCKING : 0;
  if (mode_ != Mode::persistent) token_ = comm_->begin(op_);
}

void Op::begin_message(HcclDiagOpKind kind, describe::Block data, int peer, int tag) {
  const bool has_peer = peer >= 0 || (peer == MPI_ANY_SOURCE && kind != HCCL_DIAG_SEND);
  if (!has_peer) comm_.reset();
  if (comm_) begin(describe::message(*comm_, kind, data, peer, tag));
}

int Op::returned(int result) {
  if (token_ != 0) comm_->end(std::exchange(token_, 0), result == MPI_SUCCESS ? HCCL_DIAG_COMPLETED : HCCL_DIAG_FAILED);
  return result;
}

int Op::received(int result, const MPI_Status* status) {
  if (token_ == 0 || result != MPI_SUCCESS) return returned(result);
  comm_->end_with_message(std::exchange(token_, 0), HCCL_DIAG_COMPLETED, *status);
  return result;
}

int Op::started(int result, const MPI_Request* request) {
  if (!comm_ || result != MPI_SUCCESS) return returned(result);
  Adapter::current()->add(*request, {std::move(comm_), op_, std::exchange(token_, 0), mode_ == Mode::persistent});
  return result;
}

}  // namespace hccl_diag::mpi
