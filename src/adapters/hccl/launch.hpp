#pragma once

#include <hccl_diag/api.h>

#include <vector>

#include "actors/cards/stream_queues.hpp"
#include "adapters/hccl/hccl_calls.hpp"

namespace hccl_diag::wrapper {

/// Ops that go onto one stream in one call, and so start and end together: a single op, a batch, a communicator's part
/// of a group, or a replay. Call `add` for each, then `before_call`, and then `after_call`.
class Launch {
 public:
  /// The ops' events belong to `owner`. They get `begin` as their time, unless that is 0.
  Launch(HcclComm owner, Stream stream, HcclDiagLaunchMode mode = HCCL_DIAG_LAUNCH_EAGER, Time begin = 0) noexcept;

  void add(HcclComm comm, const HcclDiagOp& op) noexcept;
  /// HCCL has refused the last `count` ops that were added, and keeps the others.
  void refuse_last(std::size_t count) noexcept;
  void before_call() noexcept;
  void after_call(bool succeeded) noexcept;

  std::size_t size() const { return first_.token == 0 ? 0 : 1 + others_.size(); }
  HcclComm owner() const { return owner_; }
  Stream stream() const { return stream_; }
  Time begin() const { return launch_.begin; }

 private:
  struct Begun {
    HcclComm comm = nullptr;
    HcclDiagToken token = 0;
  };

  void record_event(CardStage stage) noexcept;

  HcclComm owner_;
  Stream stream_;
  HcclDiagLaunch launch_ = HCCL_DIAG_LAUNCH_INIT;
  cards::Graph graph_ = nullptr;  ///< The graph that the stream is being captured into, if any.
  Begun first_;                   ///< It is kept outside `others_`, so that a single op allocates nothing.
  std::vector<Begun> others_;
  cards::Watch watch_;  ///< The ops that are followed. There are none while its first token is 0.
};

}  // namespace hccl_diag::wrapper
