#include "adapters/mpi/adapter.hpp"

#include <new>
#include <utility>

#include "adapters/mpi/other_mpi.hpp"
#include "adapters/mpi/wrap.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hccl_diag::mpi {
namespace {

/// The handle that two requests share if both were complete from the start. Nothing is sent to find out.
std::optional<MPI_Request> shared_request_handle() {
  MPI_Request requests[2] = {};
  for (MPI_Request& request : requests) REAL(Isend)(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
  const auto shared = requests[0] == requests[1] ? std::optional(requests[0]) : std::nullopt;
  for (MPI_Request& request : requests) REAL(Wait)(&request, MPI_STATUS_IGNORE);
  return shared;
}

/// A process from MPI_Comm_spawn has a world of its own, whose ranks would clash with its parent's.
bool was_spawned() {
  MPI_Comm parent = MPI_COMM_NULL;
  PMPI_Comm_get_parent(&parent);
  return parent != MPI_COMM_NULL;
}

void end_request(const Request& request, HcclDiagOutcome outcome, const MPI_Status& status) {
  const bool receive = request.op.kind == HCCL_DIAG_RECEIVE;
  if (outcome != HCCL_DIAG_FAILED && (receive || request.op.kind == HCCL_DIAG_SEND)) {
    int cancelled = 0;
    PMPI_Test_cancelled(&status, &cancelled);
    if (cancelled != 0) return request.comm->end_cancelled(request.token, request.op);
    if (receive) return request.comm->end_with_message(request.token, outcome, status);
  }
  request.comm->end(request.token, outcome);
}

}  // namespace

Adapter::Adapter() : already_complete_(shared_request_handle()) {
  int level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&level);
  threaded_ = level == MPI_THREAD_MULTIPLE;
  if (auto world = Membership::of(MPI_COMM_WORLD)) add(MPI_COMM_WORLD, "world", std::move(*world));
}

void Adapter::start() noexcept {
  best_effort([] {
    if (Environment().string("HCCL_DIAG_OUTPUT").empty() || program_has_other_mpi() || was_spawned()) return;
    current_.store(new (std::nothrow) Adapter, std::memory_order_release);
  });
}

void Adapter::stop() noexcept {
  std::unique_ptr<Adapter> adapter(current_.exchange(nullptr));
  if (!adapter) return;
  adapter->requests_.drain([](const Request& request) { request.comm->end(request.token, HCCL_DIAG_RELEASED); });
  adapter.reset();
  hccl_diag_flush();
}

std::shared_ptr<Communicator> Adapter::find(MPI_Comm comm) noexcept {
  const auto held = lock();
  if (const auto found = communicators_.find(comm); found != communicators_.end()) return found->second;

  // Few programs use MPI_COMM_SELF, so it waits for its first call.
  std::shared_ptr<Communicator> self;
  if (comm != MPI_COMM_SELF) return self;
  best_effort([&] {
    const std::optional<Membership> alone = Membership::of(comm);
    if (!alone) return;
    self = communicators_[comm] = std::make_shared<Communicator>(comm, text("self@{}", alone->members[0]), *alone);
  });
  return self;
}

void Adapter::add(MPI_Comm comm, std::string name, Membership membership) {
  auto communicator = std::make_shared<Communicator>(comm, std::move(name), std::move(membership));
  const auto held = lock();
  communicators_[comm] = std::move(communicator);
}

void Adapter::add_group(MPI_Comm comm, std::string_view prefix, int tag) {
  std::optional<Membership> membership = Membership::of(comm);
  if (!membership) return;
  std::string name;
  {
    const auto held = lock();
    name = group_names_.next(prefix, membership->members, tag);
  }
  add(comm, std::move(name), std::move(*membership));
}

void Adapter::remove(MPI_Comm comm) noexcept {
  if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF) return;  // MPI will refuse.
  const auto held = lock();
  communicators_.erase(comm);
}

void Adapter::add(MPI_Request handle, Request request) noexcept {
  if (handle == already_complete_) return request.comm->end(request.token, HCCL_DIAG_COMPLETED);
  request.comm->mark(request.token, HCCL_DIAG_LAUNCHED);
  const auto held = lock();
  best_effort([&] { requests_.add(handle, std::move(request)); });
}

void Adapter::begin_persistent(std::span<const MPI_Request> handles, const void* call_site) noexcept {
  const auto held = lock();
  for (MPI_Request handle : handles) {
    Request* request = requests_.find(handle, now());
    if (request == nullptr || request->token != 0) continue;
    request->op.call_site = call_site;
    request->token = request->comm->begin(request->op);
  }
}

void Adapter::mark(std::span<const MPI_Request> handles, HcclDiagOpMark mark) noexcept {
  const auto held = lock();
  for (MPI_Request handle : handles) {
    if (const Request* request = requests_.find(handle, now())) request->comm->mark(request->token, mark);
  }
}

void Adapter::complete(MPI_Request handle, Moment moment, HcclDiagOutcome outcome, const MPI_Status& status) noexcept {
  const auto held = lock();
  Request* request = requests_.find(handle, moment);
  if (request == nullptr) return;
  if (request->token != 0) end_request(*request, outcome, status);
  request->token = 0;
  if (!request->persistent) requests_.take(handle, moment);
}

void Adapter::replace(MPI_Request handle, Moment moment, MPI_Request replacement) noexcept {
  const auto held = lock();
  best_effort([&] {
    if (auto request = requests_.take(handle, moment)) requests_.add(replacement, std::move(*request));
  });
}

void Adapter::release(MPI_Request handle) noexcept {
  const auto held = lock();
  if (const auto request = requests_.take(handle, now())) request->comm->end(request->token, HCCL_DIAG_RELEASED);
}

void Adapter::add_message(MPI_Message handle, Message message) noexcept {
  const auto held = lock();
  best_effort([&] { messages_.add(handle, std::move(message)); });
}

std::optional<Message> Adapter::take_message(MPI_Message handle) noexcept {
  const auto held = lock();
  return messages_.take(handle, messages_.now());
}

}  // namespace hccl_diag::mpi
