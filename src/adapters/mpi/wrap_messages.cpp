// Sends, receives and probes.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

namespace {

/// The application's status, or ours if it wants none.
class KeptStatus {
 public:
  explicit KeptStatus(MPI_Status* wanted) : wanted_(wanted) {}
  MPI_Status* get() { return wanted_ == MPI_STATUS_IGNORE && Adapter::current() != nullptr ? &own_ : wanted_; }

 private:
  MPI_Status* wanted_;
  MPI_Status own_{};
};

/// A send and a receive that one call waits for.
class SendAndReceive {
 public:
  SendAndReceive(MPI_Comm comm, const void* call_site)
      : send_(comm, Mode::blocking, call_site), receive_(send_.comm(), Mode::blocking, call_site) {}

  Op& send() { return send_; }
  Op& receive() { return receive_; }
  int returned(int result, const MPI_Status* status) { return receive_.received(send_.returned(result), status); }

 private:
  Call send_;
  Op receive_;
};

/// The receive of a message that a matching probe took.
class MatchedReceive {
 public:
  MatchedReceive(const MPI_Message* handle, describe::Block data, Mode mode, const void* call_site)
      : message_(take(handle)), op_(message_.comm, mode, call_site) {
    op_.begin_message(HCCL_DIAG_RECEIVE, data, message_.source, message_.tag);
  }

  Op* operator->() { return &op_; }

 private:
  Message take(const MPI_Message* handle) const {
    if (inside_.adapter() == nullptr || handle == nullptr) return {};
    return inside_.adapter()->take_message(*handle).value_or(Message{});
  }

  InsideMpi inside_;
  Message message_;
  Op op_;
};

void remember_message(const Call& call, const MPI_Message* handle, const MPI_Status* status) {
  if (!call.comm() || *handle == MPI_MESSAGE_NO_PROC) return;
  call.adapter()->add_message(*handle, {call.comm(), status->MPI_SOURCE, status->MPI_TAG});
}

}  // namespace

#define WITH_REQUEST(name, Buffer, kind, mode)                                                                      \
  WRAP(name, Buffer buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) { \
    Call call(comm, mode, CALL_SITE);                                                                               \
    call.begin_message(kind, {count, type}, peer, tag);                                                             \
    return call.started(REAL(name)(buffer, count, type, peer, tag, comm, request), request);                        \
  }

/// Wraps one mode of sending in its blocking, non-blocking and persistent forms.
#define SEND(name, twin)                                                                           \
  WRAP(name, const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) { \
    Call call(comm, Mode::blocking, CALL_SITE);                                                    \
    call.begin_message(HCCL_DIAG_SEND, {count, type}, peer, tag);                                  \
    return call.returned(REAL(name)(buffer, count, type, peer, tag, comm));                        \
  }                                                                                                \
  WITH_REQUEST(twin, const void*, HCCL_DIAG_SEND, Mode::immediate)                                 \
  WITH_REQUEST(name##_init, const void*, HCCL_DIAG_SEND, Mode::persistent)

SEND(Send, Isend)
SEND(Ssend, Issend)
SEND(Bsend, Ibsend)
SEND(Rsend, Irsend)
WITH_REQUEST(Irecv, void*, HCCL_DIAG_RECEIVE, Mode::immediate)
WITH_REQUEST(Recv_init, void*, HCCL_DIAG_RECEIVE, Mode::persistent)

WRAP(Recv, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  call.begin_message(HCCL_DIAG_RECEIVE, {count, type}, source, tag);
  return call.received(REAL(Recv)(buffer, count, type, source, tag, comm, status.get()), status.get());
}

WRAP(Sendrecv, const void* in, int in_count, MPI_Datatype in_type, int destination, int in_tag, void* out,
     int out_count, MPI_Datatype out_type, int source, int out_tag, MPI_Comm comm, MPI_Status* wanted) {
  SendAndReceive call(comm, CALL_SITE);
  KeptStatus status(wanted);
  call.send().begin_message(HCCL_DIAG_SEND, {in_count, in_type}, destination, in_tag);
  call.receive().begin_message(HCCL_DIAG_RECEIVE, {out_count, out_type}, source, out_tag);
  const int result = REAL(Sendrecv)(in, in_count, in_type, destination, in_tag, out, out_count, out_type, source,
                                    out_tag, comm, status.get());
  return call.returned(result, status.get());
}

WRAP(Sendrecv_replace, void* buffer, int count, MPI_Datatype type, int destination, int in_tag, int source, int out_tag,
     MPI_Comm comm, MPI_Status* wanted) {
  SendAndReceive call(comm, CALL_SITE);
  KeptStatus status(wanted);
  call.send().begin_message(HCCL_DIAG_SEND, {count, type}, destination, in_tag);
  call.receive().begin_message(HCCL_DIAG_RECEIVE, {count, type}, source, out_tag);
  const int result =
      REAL(Sendrecv_replace)(buffer, count, type, destination, in_tag, source, out_tag, comm, status.get());
  return call.returned(result, status.get());
}

WRAP(Probe, int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  call.begin_message(HCCL_DIAG_PROBE, {0, MPI_BYTE}, source, tag);
  return call.received(REAL(Probe)(source, tag, comm, status.get()), status.get());
}

WRAP(Mprobe, int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* wanted) {
  Call call(comm, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  call.begin_message(HCCL_DIAG_PROBE, {0, MPI_BYTE}, source, tag);
  const int result = REAL(Mprobe)(source, tag, comm, message, status.get());
  if (result == MPI_SUCCESS) remember_message(call, message, status.get());
  return call.received(result, status.get());
}

// A probe that does not wait is no op: programs poll with it.
WRAP(Improbe, int source, int tag, MPI_Comm comm, int* found, MPI_Message* message, MPI_Status* wanted) {
  const Call call(comm, Mode::immediate, CALL_SITE);
  KeptStatus status(wanted);
  const int result = REAL(Improbe)(source, tag, comm, found, message, status.get());
  if (result == MPI_SUCCESS && *found != 0) remember_message(call, message, status.get());
  return result;
}

WRAP(Mrecv, void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* wanted) {
  MatchedReceive call(message, {count, type}, Mode::blocking, CALL_SITE);
  KeptStatus status(wanted);
  return call->received(REAL(Mrecv)(buffer, count, type, message, status.get()), status.get());
}

WRAP(Imrecv, void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  MatchedReceive call(message, {count, type}, Mode::immediate, CALL_SITE);
  return call->started(REAL(Imrecv)(buffer, count, type, message, request), request);
}
