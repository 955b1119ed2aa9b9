// Sends, receives and probes.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

namespace {

/// The application's status, or ours if it wants none.
class KeptStatus {
 public:
  explicit KeptStatus(Status* wanted) : wanted_(wanted) {}
  Status* get() {
    return Adapter::current() != nullptr && abi().is_ignored(wanted_) ? reinterpret_cast<Status*>(&own_) : wanted_;
  }

 private:
  Status* wanted_;
  StatusRoom own_{};
};

/// A send and a receive that one call waits for.
class SendAndReceive {
 public:
  SendAndReceive(Comm comm, Mode mode, const void* call_site)
      : send_(comm, mode, call_site), receive_(send_.comm(), mode, call_site) {}

  void begin(describe::Block in, describe::Block out, int destination, int in_tag, int source, int out_tag) {
    send_.begin_message(HCCL_DIAG_SEND, in, destination, in_tag);
    receive_.begin_message(HCCL_DIAG_RECEIVE, out, source, out_tag);
  }

  /// One request stands for both, and follows the receive. MPICH leaves its status empty.
  int started(int result, const RequestSlot* request) {
    return receive_.started(send_.released(result), request, false);
  }
  int returned(int result, const Status* status) { return receive_.received(send_.returned(result), status); }

 private:
  Call send_;
  Op receive_;
};

/// The receive of a message that a matching probe took.
class MatchedReceive {
 public:
  MatchedReceive(const HandleSlot* handle, describe::Block data, Mode mode, const void* call_site)
      : message_(take(handle)), op_(message_.comm, mode, call_site) {
    op_.begin_message(HCCL_DIAG_RECEIVE, data, message_.source, message_.tag);
  }

  Op* operator->() { return &op_; }

 private:
  Message take(const HandleSlot* handle) const {
    if (inside_.adapter() == nullptr || handle == nullptr) return {};
    return inside_.adapter()->take_message(abi().load(handle)).value_or(Message{});
  }

  InsideMpi inside_;
  Message message_;
  Op op_;
};

void remember_message(const std::shared_ptr<Communicator>& comm, const HandleSlot* handle, const Status* status) {
  if (!comm || abi().load(handle) == abi().no_message) return;
  Adapter::current()->add_message(abi().load(handle), {comm, abi().source_of(status), abi().tag_of(status)});
}

}  // namespace

// clang-format off

#define WITH_REQUEST(name, Buffer, kind, mode)                                                                   \
  WRAP_BOTH_COUNTS(name, (Buffer buffer, Count count, Type type, int peer, int tag, Comm comm, RequestSlot* request), \
    Call call(comm, mode, CALL_SITE);                                                                            \
    call.begin_message(kind, {count, type}, peer, tag);                                                          \
    return call.started(real(buffer, count, type, peer, tag, comm, request), request);)

/// Wraps one mode of sending in its blocking, non-blocking and persistent forms.
#define SEND(name, twin)                                                                             \
  WRAP_BOTH_COUNTS(name, (const void* buffer, Count count, Type type, int peer, int tag, Comm comm), \
    Call call(comm, Mode::blocking, CALL_SITE);                                                      \
    call.begin_message(HCCL_DIAG_SEND, {count, type}, peer, tag);                                    \
    return call.returned(real(buffer, count, type, peer, tag, comm));)                               \
  WITH_REQUEST(twin, const void*, HCCL_DIAG_SEND, Mode::immediate)                                   \
  WITH_REQUEST(name##_init, const void*, HCCL_DIAG_SEND, Mode::persistent)

SEND(Send, Isend)
SEND(Ssend, Issend)
SEND(Bsend, Ibsend)
SEND(Rsend, Irsend)
WITH_REQUEST(Irecv, void*, HCCL_DIAG_RECEIVE, Mode::immediate)
WITH_REQUEST(Recv_init, void*, HCCL_DIAG_RECEIVE, Mode::persistent)

WRAP_BOTH_COUNTS(Recv, (void* buffer, Count count, Type type, int source, int tag, Comm comm, Status* wanted),
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  call.begin_message(HCCL_DIAG_RECEIVE, {count, type}, source, tag);
  return call.received(real(buffer, count, type, source, tag, comm, status.get()), status.get());)

/// Wraps an exchange and its non-blocking form. The last arguments are those of `SendAndReceive::begin`.
#define EXCHANGE(name, twin, parameters, arguments, ...)                            \
  WRAP_BOTH_COUNTS(name, (UNPACK parameters, Comm comm, Status* wanted),            \
    SendAndReceive call(comm, Mode::blocking, CALL_SITE);                           \
    KeptStatus status(wanted);                                                      \
    call.begin(__VA_ARGS__, destination, in_tag, source, out_tag);                  \
    return call.returned(real(UNPACK arguments, comm, status.get()), status.get());) \
  WRAP_BOTH_COUNTS(twin, (UNPACK parameters, Comm comm, RequestSlot* request),      \
    SendAndReceive call(comm, Mode::immediate, CALL_SITE);                          \
    call.begin(__VA_ARGS__, destination, in_tag, source, out_tag);                  \
    return call.started(real(UNPACK arguments, comm, request), request);)

EXCHANGE(Sendrecv, Isendrecv,
         (const void* in, Count in_count, Type in_type, int destination, int in_tag, void* out, Count out_count,
          Type out_type, int source, int out_tag),
         (in, in_count, in_type, destination, in_tag, out, out_count, out_type, source, out_tag),
         {in_count, in_type}, {out_count, out_type})
EXCHANGE(Sendrecv_replace, Isendrecv_replace,
         (void* buffer, Count count, Type type, int destination, int in_tag, int source, int out_tag),
         (buffer, count, type, destination, in_tag, source, out_tag),
         {count, type}, {count, type})

WRAP_BOTH_COUNTS(Mrecv, (void* buffer, Count count, Type type, HandleSlot* message, Status* wanted),
  MatchedReceive call(message, {count, type}, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  return call->received(real(buffer, count, type, message, status.get()), status.get());)

WRAP_BOTH_COUNTS(Imrecv, (void* buffer, Count count, Type type, HandleSlot* message, RequestSlot* request),
  MatchedReceive call(message, {count, type}, Mode::immediate, CALL_SITE);
  return call->started(real(buffer, count, type, message, request), request);)

// clang-format on

WRAP(Probe, int source, int tag, Comm comm, Status* wanted) {
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  if (call.comm()) call.begin_message(HCCL_DIAG_PROBE, {0, Type{abi().byte}}, source, tag);
  return call.received(REAL(Probe)(source, tag, comm, status.get()), status.get());
}

WRAP(Mprobe, int source, int tag, Comm comm, HandleSlot* message, Status* wanted) {
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  if (call.comm()) call.begin_message(HCCL_DIAG_PROBE, {0, Type{abi().byte}}, source, tag);
  const int result = REAL(Mprobe)(source, tag, comm, message, status.get());
  if (result == success) remember_message(call.comm(), message, status.get());
  return call.received(result, status.get());
}

WRAP(Iprobe, int source, int tag, Comm comm, int* found, Status* wanted) {
  Probe call(comm, HCCL_DIAG_PROBE, source, tag, CALL_SITE);
  KeptStatus status(wanted);
  return call.returned(REAL(Iprobe)(source, tag, comm, found, status.get()), found, status.get());
}

WRAP(Improbe, int source, int tag, Comm comm, int* found, HandleSlot* message, Status* wanted) {
  Probe call(comm, HCCL_DIAG_PROBE, source, tag, CALL_SITE);
  KeptStatus status(wanted);
  const int result = REAL(Improbe)(source, tag, comm, found, message, status.get());
  if (result == success && *found != 0) remember_message(call.comm(), message, status.get());
  return call.returned(result, found, status.get());
}
