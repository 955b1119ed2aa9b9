#include "adapters/hccl/completion/event_pool.hpp"

#include <algorithm>

namespace hccl_diag::completion {

void EventPool::lend(Watch& op, bool is_point_to_point) {
  constexpr std::uint32_t tracks_stream_progress = 0x2;
  OfComm& comm = comms_[op.comm];
  if (comm.ops[is_point_to_point ? 1 : 0]++ % every_ != 0 || runtime_.is_capturing(op.stream)) return;

  if (comm.idle.empty()) {
    if (comm.all.size() == most_per_comm || event_count_ == most_in_all) return;
    if (comm.all.empty() && runtime_.get_context != nullptr) runtime_.get_context(&comm.context);
    Event event = nullptr;
    if (runtime_.create(&event, tracks_stream_progress) != 0 || event == nullptr) return;
    ++event_count_;
    comm.all.push_back(event);
    comm.idle.push_back(event);
  }
  op.event = comm.idle.back();
  op.context = comm.context;
  comm.idle.pop_back();
}

void EventPool::take_back(const Watch& op) {
  // A new communicator may have the address of the one that lent it.
  const auto comm = comms_.find(op.comm);
  if (comm == comms_.end() || std::ranges::count(comm->second.all, op.event) == 0) return destroy(op.event);
  comm->second.idle.push_back(op.event);
}

void EventPool::release(HcclComm comm) {
  const auto released = comms_.extract(comm);
  if (released.empty()) return;
  for (Event event : released.mapped().idle) destroy(event);
}

void EventPool::destroy(Event event) {
  runtime_.destroy(event);
  --event_count_;
}

}  // namespace hccl_diag::completion
