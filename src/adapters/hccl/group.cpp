#include "adapters/hccl/group.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "actors/runtime/faults.hpp"
#include "adapters/hccl/wrapped_call.hpp"

namespace hccl_diag::wrapper {
namespace {

/// This pointer owns the group. A plain pointer has no destructor, which would make every access slower.
constinit thread_local Group* open_group = nullptr;

}  // namespace

Group* Group::current() { return open_group; }

void Group::start() noexcept {
  runtime::contain_faults([] {
    if (open_group == nullptr) open_group = std::make_unique<Group>().release();
    ++open_group->depth_;
  });
}

HcclResult Group::end(HcclResult (*end)()) {
  WrappedCall call;
  if (!call.is_outermost() || open_group == nullptr || --open_group->depth_ != 0) return call.forward(end);
  const std::unique_ptr<Group> group(std::exchange(open_group, nullptr));
  for (Part& part : group->parts_) part.launch.before_call();
  const HcclResult result = call.forward(end);
  for (Part& part : group->parts_) part.launch.after_call(result == HCCL_SUCCESS);
  for (const Creation& creation : group->creations_) creation.finish(result == HCCL_SUCCESS);
  return result;
}

// A group's messages on one communicator all run on the stream of the first.
Launch* Group::launch_for(HcclComm comm, Stream stream, bool is_message) noexcept {
  auto part = std::ranges::find_if(parts_, [&](const Part& one) {
    return one.launch.owner() == comm && ((is_message && one.has_messages) || one.launch.stream() == stream);
  });
  if (part == parts_.end()) {
    const Time begin = parts_.empty() ? 0 : parts_.front().launch.begin();
    const auto add_part = [&] { parts_.push_back({Launch(comm, stream, HCCL_DIAG_LAUNCH_EAGER, begin)}); };
    if (!runtime::contain_faults(add_part)) return nullptr;
    part = parts_.end() - 1;
  }
  part->has_messages = part->has_messages || is_message;
  return &part->launch;
}

void Group::add(const Creation& creation) noexcept {
  if (!runtime::contain_faults([&] { creations_.push_back(creation); })) creation.finish(false);
}

}  // namespace hccl_diag::wrapper
