#pragma once

#include <memory>
#include <type_traits>

#include "adapters/mpi/adapter.hpp"
#include "adapters/mpi/describe.hpp"

namespace hccl_diag::mpi {

/// While one exists, this thread is inside MPI, and what MPI calls on its own behalf is not recorded.
class InsideMpi {
 public:
  explicit InsideMpi(bool is_poll = false) : outermost_(depth_++ == 0) {
    if (outermost_ && !is_poll) polling::stop();
  }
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
  ~Op() { returned(success + 1); }

  const std::shared_ptr<Communicator>& comm() const { return comm_; }

  template <class... Arguments>
  void begin_collective(HcclDiagOp (*description)(describe::On, HcclDiagOpKind, Arguments...), HcclDiagOpKind kind,
                        std::type_identity_t<Arguments>... arguments) {
    if (comm_ && mode_ == Mode::persistent) take_own_order();
    if (!comm_) return;
    const bool two_groups = comm_->membership().two_groups;
    begin(two_groups ? describe::without_data(*comm_, kind) : description(*comm_, kind, arguments...));
  }

  void begin_message(HcclDiagOpKind kind, describe::Block data, int peer, int tag);
  /// For a call with no data and no known peer.
  void begin_wait(HcclDiagOpKind kind) {
    if (comm_) begin(describe::without_data(*comm_, kind));
  }

  // Each of these takes what MPI returned, and returns it.

  int returned(int result);
  /// Ends the op as released: it goes on, but we will not see it complete.
  int released(int result);
  int received(int result, const Status* status);

  /// The op goes on as `*request`.
  int started(int result, const RequestSlot* request, bool has_status = true);

 private:
  void begin(const HcclDiagOp& op);
  /// Ranks may start persistent collectives in any order, so each is counted apart from its communicator's calls.
  void take_own_order();

  std::shared_ptr<Communicator> comm_;
  Mode mode_;
  const void* call_site_;
  HcclDiagOp op_{};
  HcclDiagToken token_ = 0;
};

/// An MPI call that is one op.
class Call : public InsideMpi, public Op {
 public:
  /// `on` is a communicator, a file or a window.
  template <class Passed>
  Call(Passed on, Mode mode, const void* call_site)
      : Op(adapter() != nullptr ? adapter()->find(abi().handle(on)) : nullptr, mode, call_site) {}
};

/// A call that all ranks of a communicator make to derive others from it, or a file or a window.
class Derivation {
 public:
  Derivation(Comm parent, HcclDiagOpKind kind, Mode mode, const void* call_site);

  // Each of these takes what MPI returned, and returns it.

  /// With a `request`, MPI cannot be asked about the copy yet. That is no obstacle, since it has its parent's members.
  int copied(int result, std::string_view how, const HandleSlot* copy, const RequestSlot* request = nullptr);
  int opened(int result, const File* file);
  int divided(int result, std::string_view how, const HandleSlot* part);
  /// The two sides have different parents, so the name comes from the members.
  int joined(int result, const HandleSlot* both);

 private:
  void add_copy(Handle copy, std::string_view how);

  Call call_;
  std::uint32_t ordinal_ = 0;
};

/// One call that asks whether a message or an epoch's end is there. Probes that find nothing are recorded only
/// once the thread is waiting by polling.
class Probe : public InsideMpi {
 public:
  template <class Passed>
  Probe(Passed on, HcclDiagOpKind kind, int source, int tag, const void* call_site)
      : InsideMpi(true),
        on_(adapter() != nullptr ? abi().handle(on) : 0),
        kind_(kind),
        source_(source),
        tag_(tag),
        call_site_(call_site) {}

  /// Null if it is not recorded.
  std::shared_ptr<Communicator> comm() const { return adapter() != nullptr ? adapter()->find(on_) : nullptr; }

  /// Takes what MPI returned, and returns it. `status` is null if the call does not probe for a message.
  int returned(int result, const int* found, const Status* status);

 private:
  Handle on_;
  HcclDiagOpKind kind_;
  int source_;
  int tag_;
  const void* call_site_;
};

}  // namespace hccl_diag::mpi
