#include "adapters/hccl/completion/poller.hpp"

namespace hccl_diag::completion {

void Poller::on(const Watch& op) {
  if (!stopped_) streams_[{op.comm, op.stream}].push_back(op);
}

void Poller::on(Release release) {
  poll();
  stopped_ = stopped_ || release.comm == nullptr;
  std::erase_if(streams_, [&](const auto& stream) {
    if (release.comm != nullptr && stream.first.first != release.comm) return false;
    for (const Watch& op : stream.second) outputs_.free_event(op);
    return true;
  });
  release.done.set_value();
}

runtime::TimePoint Poller::tick(runtime::TimePoint now) {
  if (now >= next_poll_ && !streams_.empty()) {
    poll();
    next_poll_ = now + interval;
  }
  return streams_.empty() ? runtime::never : next_poll_;
}

void Poller::poll() {
  if (streams_.empty()) return;
  // Otherwise a query could count as a forbidden call while another thread captures a graph.
  std::uint32_t relaxed_mode = 2;
  if (runtime_.exchange_capture_mode != nullptr) runtime_.exchange_capture_mode(&relaxed_mode);
  for (auto& [key, ops] : streams_) poll_stream(ops);
  std::erase_if(streams_, [](const auto& stream) { return stream.second.empty(); });
}

// A stream finishes its work in order, so a stalled one costs a single query.
void Poller::poll_stream(std::deque<Watch>& ops) {
  Context context = ops.front().context;
  if (context != nullptr && runtime_.set_context != nullptr) runtime_.set_context(context);
  for (; !ops.empty(); ops.pop_front()) {
    std::uint32_t is_complete = 0;
    const bool answered = runtime_.query(ops.front().event, &is_complete) == 0;
    if (answered && is_complete == 0) return;
    outputs_.end_op(ops.front(), answered ? HCCL_DIAG_SEEN_COMPLETE : HCCL_DIAG_RELEASED);
    outputs_.free_event(ops.front());
  }
}

}  // namespace hccl_diag::completion
