#pragma once

#include <deque>
#include <functional>
#include <future>
#include <map>
#include <utility>
#include <variant>

#include "actors/runtime/time.hpp"
#include "adapters/hccl/completion/event_runtime.hpp"

namespace hccl_diag::completion {

/// Polls once more, and then stops following the ops of `comm`; if that is null, it stops for good. What has not
/// completed by then stays open in the capture, since that is the evidence of a stuck card.
struct Release {
  HcclComm comm = nullptr;
  std::promise<void> done;
};

using PollerMessage = std::variant<Watch, Release>;

/// The actor that asks the runtime which events have completed. It sleeps while it has none.
class Poller {
 public:
  static constexpr runtime::Duration interval = std::chrono::milliseconds(5);

  struct Outputs {
    std::function<void(const Watch&, HcclDiagOutcome)> end_op;
    std::function<void(const Watch&)> free_event;
  };

  Poller(const EventRuntime& runtime, Outputs outputs) : runtime_(runtime), outputs_(std::move(outputs)) {}

  void on(const Watch& op);
  void on(Release release);
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  void poll();
  void poll_stream(std::deque<Watch>& ops);

  EventRuntime runtime_;
  Outputs outputs_;
  std::map<std::pair<HcclComm, Stream>, std::deque<Watch>> streams_;
  runtime::TimePoint next_poll_;
  bool stopped_ = false;
};

}  // namespace hccl_diag::completion
