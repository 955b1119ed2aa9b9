#include "adapters/hccl/launch.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "actors/runtime/faults.hpp"
#include "adapters/hccl/completion/completions.hpp"
#include "events/op.hpp"

namespace hccl_diag::wrapper {
namespace {

using completion::Watch;

/// It has no constructor or destructor, which would make every access slower.
struct ThreadState {
  std::uint32_t calls_in_progress;
  std::uint32_t open_groups;
  std::vector<Watch>* grouped;  ///< Owned. Null unless an open group has ops.
};
constinit thread_local ThreadState thread_state{};

void report_launch(const Watch& op, HcclResult result) noexcept {
  if (result == HCCL_SUCCESS) {
    hccl_diag_op_mark(op.comm, op.token, HCCL_DIAG_LAUNCHED);
    if (op.event != nullptr) completion::follow(op);
    return;
  }
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = HCCL_DIAG_FAILED;
  hccl_diag_op_end(op.comm, op.token, &end);
  if (op.event != nullptr) completion::give_back(op);
}

bool keep_for_group_end(const Watch& op) {
  return runtime::contain_faults([&] {
    if (thread_state.grouped == nullptr) thread_state.grouped = new std::vector<Watch>;
    thread_state.grouped->push_back(op);
  });
}

}  // namespace

Launch::Launch(HcclComm comm, Stream stream, HcclDiagOp op) noexcept : op_{.comm = comm, .stream = stream} {
  if (thread_state.calls_in_progress++ != 0) return;
  completion::take_event(op_, is_point_to_point(static_cast<OpKind>(op.kind)));
  if (op_.event == nullptr) op.flags |= HCCL_DIAG_OP_LAUNCH_ONLY;
  hccl_diag_op_begin(comm, &op, &op_.token);
  if (op_.token == 0 && op_.event != nullptr) completion::give_back(op_);
}

Launch::~Launch() { --thread_state.calls_in_progress; }

HcclResult Launch::finish(HcclResult result) noexcept {
  if (op_.token == 0) return result;
  const bool is_deferred = thread_state.open_groups != 0 && result == HCCL_SUCCESS && keep_for_group_end(op_);
  if (!is_deferred) report_launch(op_, result);
  return result;
}

void start_group() noexcept { ++thread_state.open_groups; }

HcclResult end_group(HcclResult (*end)()) {
  ThreadState& state = thread_state;
  ++state.calls_in_progress;
  const HcclResult result = end();
  --state.calls_in_progress;
  if (state.open_groups == 0 || --state.open_groups != 0 || state.grouped == nullptr) return result;
  const std::unique_ptr<std::vector<Watch>> ops(std::exchange(state.grouped, nullptr));
  for (const Watch& op : *ops) report_launch(op, result);
  return result;
}

}  // namespace hccl_diag::wrapper
