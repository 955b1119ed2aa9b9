#pragma once

#include <memory>
#include <type_traits>

#include "adapters/mpi/adapter.hpp"
#include "adapters/mpi/describe.hpp"

namespace hccl_diag::mpi {

/// While one exists, this thread is inside MPI, and what MPI calls on its own behalf is not recorded.
class InsideMpi {
 public:
  InsideMpi() : outermost_(depth_++ == 0) {}
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { --depth_; }

  /// Null if this call is not to be recorded.
  Adapter* adapter() const { return outermost_ ? Adapter::current() : nullptr; }

 private:
  static inline thread_local int depth_ = 0;
  bool outermost_;
};

enum class Mode : std::uint8_t { blocking, immediate, persistent };

/// One op of one MPI call. It does nothing, and reads no argument, unless its communicator is recorded.
class Op {
 public:
  Op(std::shared_ptr<Communicator> comm, Mode mode, const void* call_site)
      : comm_(std::move(comm)), mode_(mode), call_site_(call_site) {}
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;

  /// Fails the op if the call never returned, as when an error handler throws.
  ~Op() { returned(MPI_ERR_OTHER); }

  const std::shared_ptr<Communicator>& comm() const { return comm_; }

  template <class... Arguments>
  void begin_collective(HcclDiagOp (*description)(describe::On, HcclDiagOpKind, Arguments...), HcclDiagOpKind kind,
                        std::type_identity_t<Arguments>... arguments) {
    if (!comm_) return;
    const bool two_groups = comm_->membership().two_groups;
    begin(two_groups ? describe::without_data(*comm_, kind) : description(*comm_, kind, arguments...));
  }

  void begin_message(HcclDiagOpKind kind, describe::Block data, int peer, int tag);

  // Each of these takes what MPI returned, and returns it.

  int returned(int result);
  int received(int result, const MPI_Status* status);

  /// The op goes on as `*request`.
  int started(int result, const MPI_Request* request);

 private:
  void begin(const HcclDiagOp& op);

  std::shared_ptr<Communicator> comm_;
  Mode mode_;
  const void* call_site_;
  HcclDiagOp op_{};
  HcclDiagToken token_ = 0;
};

/// An MPI call that is one op.
class Call : public InsideMpi, public Op {
 public:
  Call(MPI_Comm comm, Mode mode, const void* call_site)
      : Op(adapter() != nullptr ? adapter()->find(comm) : nullptr, mode, call_site) {}
};

}  // namespace hccl_diag::mpi
