#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "adapters/hccl/completion/event_runtime.hpp"

namespace hccl_diag::completion {

/// Chooses the ops to follow, and lends each an event. Events are made as they are needed and then reused. When a
/// stream stalls they run out, and later ops go unfollowed: the oldest are the ones that tell where it stands.
class EventPool {
 public:
  static constexpr std::size_t most_per_comm = 64;
  static constexpr std::size_t most_in_all = 1024;

  /// Follows one in `every` ops of each communicator, beginning with the first, so all ranks follow the same ones.
  EventPool(const EventRuntime& runtime, std::uint64_t every) : runtime_(runtime), every_(every) {}

  /// Sets `op.event` and `op.context`, unless the op is not to be followed.
  void lend(Watch& op, bool is_point_to_point);
  void take_back(const Watch& op);

  /// Destroys the communicator's idle events. Those that come back later are destroyed then.
  void release(HcclComm comm);

 private:
  struct OfComm {
    std::uint64_t ops[2] = {};  ///< Collectives, and the point-to-point calls that only some ranks make.
    Context context = nullptr;  ///< That of its events.
    std::vector<Event> idle;
    std::vector<Event> all;
  };

  void destroy(Event event);

  EventRuntime runtime_;
  std::uint64_t every_;
  std::size_t event_count_ = 0;
  std::unordered_map<HcclComm, OfComm> comms_;
};

}  // namespace hccl_diag::completion
