#include "adapters/mpi/adapter.hpp"

#include <new>
#include <utility>

#include "adapters/mpi/find_abi.hpp"
#include "adapters/mpi/real.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hccl_diag::mpi {
namespace {

/// The handle that two requests share if both were complete from the start. Nothing is sent to find out.
std::optional<Handle> shared_request_handle() {
  Handle requests[2] = {};
  for (Handle& request : requests) {
    REAL(Isend)(static_cast<void*>(nullptr), 0, Type{abi().byte}, abi().no_process, 0, Comm{abi().self}, &request);
  }
  const auto shared = requests[0] == requests[1] ? std::optional(requests[0]) : std::nullopt;
  for (Handle& request : requests) REAL(Wait)(&request, abi().no_status);
  return shared;
}

/// A process from MPI_Comm_spawn has a world of its own, whose ranks would clash with its parent's.
bool was_spawned() {
  Handle parent = abi().null_comm;
  REAL(Comm_get_parent)(&parent);
  return parent != abi().null_comm;
}

void end_request(const Request& request, HcclDiagOutcome outcome, const Status* status) {
  const bool receive = request.op.kind == HCCL_DIAG_RECEIVE;
  if (outcome != HCCL_DIAG_FAILED && request.has_status && (receive || request.op.kind == HCCL_DIAG_SEND)) {
    int cancelled = 0;
    REAL(Test_cancelled)(status, &cancelled);
    if (cancelled != 0) return request.comm->end_cancelled(request.token, request.op);
    if (receive) return request.comm->end_with_message(request.token, outcome, status);
  }
  request.comm->end(request.token, outcome);
}

}  // namespace

Adapter::Adapter() : already_complete_(shared_request_handle()) {
  int level = 0;
  REAL(Query_thread)(&level);
  threaded_ = level == thread_multiple;
  if (auto world = Membership::of(Comm{abi().world})) add(abi().world, "world", std::move(*world));
}

void Adapter::start() noexcept {
  best_effort([] {
    if (Environment().string("HCCL_DIAG_OUTPUT").empty() || !find_abi() || was_spawned()) return;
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

std::shared_ptr<Communicator> Adapter::find(Handle handle) noexcept {
  const auto held = lock();
  if (const auto found = communicators_.find(handle); found != communicators_.end()) return found->second;

  // Few programs use MPI_COMM_SELF, so it waits for its first call.
  std::shared_ptr<Communicator> self;
  if (handle != abi().self) return self;
  best_effort([&] {
    const std::optional<Membership> alone = Membership::of(Comm{handle});
    if (!alone) return;
    self = communicators_[handle] =
        std::make_shared<Communicator>(Comm{handle}, text("self@{}", alone->members[0]), *alone);
  });
  return self;
}

void Adapter::add(Handle handle, std::string name, Membership membership) {
  auto communicator = std::make_shared<Communicator>(Comm{handle}, std::move(name), std::move(membership));
  const auto held = lock();
  communicators_[handle] = std::move(communicator);
}

void Adapter::add_group(Comm comm, std::string_view prefix, int tag) {
  std::optional<Membership> membership = Membership::of(comm);
  if (!membership) return;
  std::string name;
  {
    const auto held = lock();
    name = group_names_.next(prefix, membership->members, tag);
  }
  add(abi().handle(comm), std::move(name), std::move(*membership));
}

void Adapter::remove(Handle handle) noexcept {
  if (handle == abi().world || handle == abi().self) return;  // MPI will refuse.
  const auto held = lock();
  communicators_.erase(handle);
}

void Adapter::add_request(Handle handle, Request request) noexcept {
  if (handle == already_complete_ || abi().is_fixed_request(handle))
    return request.comm->end(request.token, HCCL_DIAG_COMPLETED);
  request.comm->mark(request.token, HCCL_DIAG_LAUNCHED);
  const auto held = lock();
  best_effort([&] { requests_.add(handle, std::move(request)); });
}

void Adapter::begin_persistent(std::span<const Handle> handles, const void* call_site) noexcept {
  const auto held = lock();
  for (Handle handle : handles) {
    Request* request = requests_.find(handle, now());
    if (request == nullptr || request->token != 0) continue;
    request->op.call_site = call_site;
    request->token = request->comm->begin(request->op);
  }
}

void Adapter::mark(std::span<const Handle> handles, HcclDiagOpMark mark) noexcept {
  const auto held = lock();
  for (Handle handle : handles) {
    if (const Request* request = requests_.find(handle, now())) request->comm->mark(request->token, mark);
  }
}

std::vector<polling::Polled> Adapter::ops_of(std::span<const Handle> handles) {
  std::vector<polling::Polled> ops;
  const auto held = lock();
  for (const Handle handle : handles) {
    const Request* request = requests_.find(handle, now());
    if (request != nullptr && request->token != 0) ops.push_back({request->comm, request->token});
  }
  return ops;
}

bool Adapter::complete(Handle handle, Moment moment, HcclDiagOutcome outcome, const Status* status) noexcept {
  const auto held = lock();
  Request* request = requests_.find(handle, moment);
  if (request == nullptr) return false;
  const bool was_active = request->token != 0;
  if (was_active) end_request(*request, outcome, status);
  request->token = 0;
  if (!request->persistent) requests_.take(handle, moment);
  return was_active;
}

void Adapter::replace(Handle handle, Moment moment, Handle replacement) noexcept {
  const auto held = lock();
  best_effort([&] {
    if (auto request = requests_.take(handle, moment)) requests_.add(replacement, std::move(*request));
  });
}

void Adapter::release(Handle handle) noexcept {
  const auto held = lock();
  if (const auto request = requests_.take(handle, now())) request->comm->end(request->token, HCCL_DIAG_RELEASED);
}

void Adapter::add_message(Handle handle, Message message) noexcept {
  const auto held = lock();
  best_effort([&] { messages_.add(handle, std::move(message)); });
}

std::optional<Message> Adapter::take_message(Handle handle) noexcept {
  const auto held = lock();
  return messages_.take(handle, messages_.now());
}

}  // namespace hccl_diag::mpi
