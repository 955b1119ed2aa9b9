// The calls of Ascend's runtime in which a host waits for its card, replays a graph, or destroys what our events need.
#include "actors/runtime/faults.hpp"
#include "adapters/hccl/follower.hpp"
#include "adapters/hccl/launch.hpp"
#include "adapters/hccl/wrapped_call.hpp"

using namespace hccl_diag;
using namespace hccl_diag::wrapper;

namespace {

int32_t forward_as(HcclDiagActivity activity, WrappedCall& call, auto&& real) {
  if (!call.is_outermost()) return real();
  HcclDiagSpan span = HCCL_DIAG_SPAN_INIT;
  span.activity = activity;
  hccl_diag_span_begin(&span);
  const int32_t result = call.forward(real);
  hccl_diag_span_end(&span);
  return result;
}

int32_t wait_for_card(auto&& real) {
  WrappedCall call;
  const int32_t result = forward_as(HCCL_DIAG_CARD_WAIT, call, real);
  if (Follower* const follower = Follower::find(); follower != nullptr && result != 0) follower->probe();
  return result;
}

/// Calls `action(HcclComm, const HcclDiagOp&)` for each communicator whose collectives the graph holds.
void for_each_replay_op(cards::Graph graph, const void* call_site, auto&& action) {
  Follower* const follower = Follower::find();
  if (follower == nullptr) return;
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = HCCL_DIAG_GRAPH_REPLAY;
  op.call_site = call_site;
  runtime::contain_faults([&] {
    for (HcclComm comm : follower->graphs().comms_of(graph)) action(comm, op);
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int32_t aclrtSynchronizeStream(Stream stream) {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeStream);
  return wait_for_card([&] { return real(stream); });
}

int32_t aclrtSynchronizeStreamWithTimeout(Stream stream, int32_t timeout) {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeStreamWithTimeout);
  return wait_for_card([&] { return real(stream, timeout); });
}

int32_t aclrtSynchronizeEvent(cards::CardEvent event) {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeEvent);
  return wait_for_card([&] { return real(event); });
}

int32_t aclrtSynchronizeEventWithTimeout(cards::CardEvent event, int32_t timeout) {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeEventWithTimeout);
  return wait_for_card([&] { return real(event, timeout); });
}

int32_t aclrtSynchronizeDevice() {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeDevice);
  return wait_for_card([] { return real(); });
}

int32_t aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
  HCCL_DIAG_DECLARE_REAL(aclrtSynchronizeDeviceWithTimeout);
  return wait_for_card([&] { return real(timeout); });
}

int32_t aclrtMemcpy(void* to, size_t room, const void* from, size_t size, uint32_t kind) {
  HCCL_DIAG_DECLARE_REAL(aclrtMemcpy);
  constexpr uint32_t host_to_host = 0;
  const auto copy = [&] { return real(to, room, from, size, kind); };
  return kind == host_to_host ? copy() : wait_for_card(copy);
}

int32_t aclmdlRIExecuteAsync(cards::Graph graph, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(aclmdlRIExecuteAsync);
  WrappedCall call;
  std::optional<Launch> launch;
  if (call.is_outermost()) {
    for_each_replay_op(graph, __builtin_return_address(0), [&](HcclComm comm, const HcclDiagOp& op) {
      if (!launch) launch.emplace(comm, stream, HCCL_DIAG_LAUNCH_REPLAY);
      launch->add(comm, op);
    });
  }
  if (launch) launch->before_call();
  const int32_t result = forward_as(HCCL_DIAG_GRAPH_LAUNCH, call, [&] { return real(graph, stream); });
  if (launch) launch->after_call(result == 0);
  return result;
}

/// It returns when the graph has run, so it needs no events.
int32_t aclmdlRIExecute(cards::Graph graph, int32_t timeout) {
  HCCL_DIAG_DECLARE_REAL(aclmdlRIExecute);
  WrappedCall call;
  std::vector<HcclDiagLaunch> launches;
  if (call.is_outermost()) {
    for_each_replay_op(graph, __builtin_return_address(0), [&](HcclComm comm, HcclDiagOp op) {
      HcclDiagLaunch& launch = launches.emplace_back(HcclDiagLaunch HCCL_DIAG_LAUNCH_INIT);
      launch.mode = HCCL_DIAG_LAUNCH_REPLAY;
      launch.begin = launches.front().begin;
      op.flags = HCCL_DIAG_OP_BLOCKING;
      hccl_diag_op_launch(comm, &op, &launch);
    });
  }
  const int32_t result = forward_as(HCCL_DIAG_GRAPH_LAUNCH, call, [&] { return real(graph, timeout); });
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  if (result != 0) end.outcome = HCCL_DIAG_FAILED;
  for (const HcclDiagLaunch& launch : launches) hccl_diag_op_end(launch.recorded_on, launch.token, &end);
  return result;
}

int32_t aclmdlRIDestroy(cards::Graph graph) {
  HCCL_DIAG_DECLARE_REAL(aclmdlRIDestroy);
  if (Follower* const follower = Follower::find()) follower->graphs().forget_graph(graph);
  return real(graph);
}

int32_t aclrtDestroyStream(Stream stream) {
  HCCL_DIAG_DECLARE_REAL(aclrtDestroyStream);
  stop_following({.stream = stream});
  return real(stream);
}

int32_t aclrtResetDevice(int32_t device) {
  HCCL_DIAG_DECLARE_REAL(aclrtResetDevice);
  stop_following_card(device);
  return real(device);
}

int32_t aclrtResetDeviceForce(int32_t device) {
  HCCL_DIAG_DECLARE_REAL(aclrtResetDeviceForce);
  stop_following_card(device);
  return real(device);
}

int32_t aclrtDestroyContext(cards::Context context) {
  HCCL_DIAG_DECLARE_REAL(aclrtDestroyContext);
  stop_following({.context = context});
  return real(context);
}

int32_t aclFinalize() {
  HCCL_DIAG_DECLARE_REAL(aclFinalize);
  stop_following({});
  return real();
}
}
#pragma GCC visibility pop
