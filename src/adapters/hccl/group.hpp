#pragma once

#include <vector>

#include "adapters/hccl/launch.hpp"

namespace hccl_diag::wrapper {

/// A communicator that HCCL is making.
struct Creation {
  HcclComm pending = nullptr;
  const HcclComm* handle = nullptr;  ///< Where HCCL will put it.

  void finish(bool succeeded) const { hccl_diag_creation_end(pending, succeeded ? *handle : nullptr); }
};

/// What a thread has called since HcclGroupStart. HCCL only notes those calls, and makes them in the outermost
/// HcclGroupEnd.
class Group {
 public:
  /// Returns the calling thread's open group, or null.
  static Group* current();
  static void start() noexcept;
  /// `end` is HCCL's own HcclGroupEnd.
  static HcclResult end(HcclResult (*end)());

  /// Returns the launch that an op is to be added to, or null if there is no memory.
  Launch* launch_for(HcclComm comm, Stream stream, bool is_message) noexcept;
  void add(const Creation& creation) noexcept;

 private:
  struct Part {
    Launch launch;
    bool has_messages = false;
  };

  std::uint32_t depth_ = 0;
  std::vector<Part> parts_;
  std::vector<Creation> creations_;
};

}  // namespace hccl_diag::wrapper
