#include "adapters/mpi/call.hpp"

#include <utility>

namespace hccl_diag::mpi {

void Op::begin(const HcclDiagOp& op) {
  op_ = op;
  op_.call_site = call_site_;
  op_.flags = mode_ == Mode::blocking ? HCCL_DIAG_OP_BLOCKING : 0;
  if (mode_ != Mode::persistent) token_ = comm_->begin(op_);
}

void Op::take_own_order() {
  const std::shared_ptr<Communicator> parent = std::exchange(comm_, nullptr);
  const std::uint32_t ordinal = parent->next_ordinal();
  best_effort([&] {
    comm_ = std::make_shared<Communicator>(parent->mpi(), name_of_copy(parent->name(), "persistent", ordinal),
                                           parent->membership());
  });
}

void Op::begin_message(HcclDiagOpKind kind, describe::Block data, int peer, int tag) {
  if (!comm_) return;
  const bool has_peer = peer >= 0 || (peer == abi().any_source && kind != HCCL_DIAG_SEND);
  if (!has_peer) comm_.reset();
  if (comm_) begin(describe::message(*comm_, kind, data, peer, tag));
}

int Op::returned(int result) {
  if (token_ != 0) comm_->end(std::exchange(token_, 0), result == success ? HCCL_DIAG_COMPLETED : HCCL_DIAG_FAILED);
  return result;
}

int Op::released(int result) {
  if (token_ != 0 && result == success) comm_->end(std::exchange(token_, 0), HCCL_DIAG_RELEASED);
  return returned(result);
}

int Op::received(int result, const Status* status) {
  if (token_ == 0 || result != success) return returned(result);
  comm_->end_with_message(std::exchange(token_, 0), HCCL_DIAG_COMPLETED, status);
  return result;
}

int Op::started(int result, const RequestSlot* request, bool has_status) {
  if (!comm_ || result != success) return returned(result);
  Adapter::current()->add_request(
      abi().load(request), {std::move(comm_), op_, std::exchange(token_, 0), mode_ == Mode::persistent, has_status});
  return result;
}

Derivation::Derivation(Comm parent, HcclDiagOpKind kind, Mode mode, const void* call_site)
    : call_(parent, mode, call_site) {
  call_.begin_collective(describe::without_data, kind);
  if (call_.comm()) ordinal_ = call_.comm()->next_ordinal();
}

void Derivation::add_copy(Handle copy, std::string_view how) {
  const Communicator& parent = *call_.comm();
  if (copy == abi().null_comm) return;
  best_effort([&] { call_.adapter()->add(copy, name_of_copy(parent.name(), how, ordinal_), parent.membership()); });
}

int Derivation::copied(int result, std::string_view how, const HandleSlot* copy, const RequestSlot* request) {
  if (call_.comm() && result == success) add_copy(abi().load(copy), how);
  return request == nullptr ? call_.returned(result) : call_.started(result, request);
}

int Derivation::opened(int result, const File* file) {
  if (call_.comm() && result == success) add_copy(abi().handle(*file), "file");
  // A file that does not exist is an everyday answer, and no failure of the job.
  call_.returned(success);
  return result;
}

int Derivation::divided(int result, std::string_view how, const HandleSlot* part) {
  call_.returned(result);
  if (!call_.comm() || result != success || abi().load(part) == abi().null_comm) return result;
  best_effort([&] {
    std::optional<Membership> membership = Membership::of(Comm{abi().load(part)});
    if (!membership) return;
    std::string name = name_of_part(call_.comm()->name(), how, ordinal_, membership->members.front());
    call_.adapter()->add(abi().load(part), std::move(name), std::move(*membership));
  });
  return result;
}

int Derivation::joined(int result, const HandleSlot* both) {
  call_.returned(result);
  Adapter* adapter = call_.adapter();
  if (adapter != nullptr && result == success && abi().load(both) != abi().null_comm) {
    best_effort([&] { adapter->add_group(Comm{abi().load(both)}, "inter", 0); });
  }
  return result;
}

int Probe::returned(int result, const int* found, const Status* status) {
  if (adapter() == nullptr || result != success) return result;
  const std::uint64_t target = on_ * 0x9E3779B97F4A7C15 + (std::uint64_t{static_cast<std::uint32_t>(source_)} << 32) +
                               static_cast<std::uint32_t>(tag_);
  if (*found != 0) {
    if (const polling::Polled op = polling::take(target); op.comm) {
      status != nullptr ? op.comm->end_with_message(op.token, HCCL_DIAG_COMPLETED, status)
                        : op.comm->end(op.token, HCCL_DIAG_COMPLETED);
    }
    polling::stop();
  } else if (polling::failed(target)) {
    best_effort([&] {
      std::vector<polling::Polled> ops;
      if (const std::shared_ptr<Communicator> on = comm()) {
        HcclDiagOp op = describe::message(*on, kind_, {0, Type{abi().byte}}, source_, tag_);
        op.call_site = call_site_;
        ops.push_back({on, 0, true});
        ops.back().token = on->begin(op);
      }
      polling::wait_for(target, std::move(ops), HCCL_DIAG_WAITING_ANY);
    });
  }
  return result;
}

}  // namespace hccl_diag::mpi
