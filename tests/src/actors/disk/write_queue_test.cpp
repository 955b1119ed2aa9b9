#include "actors/disk/write_queue.hpp"

#include <catch2/catch.hpp>

using namespace hccl_diag;
using namespace hccl_diag::actors;

namespace {

/// A queue that one delivery fills.
struct SmallQueue {
  bool add(CommId comm, bool opened, bool closed) {
    const std::vector<Event> events(2);
    return queue.add({.comm = std::make_shared<const CommInfo>(CommInfo{.id = comm}),
                      .opened = opened,
                      .closed = closed,
                      .events = events});
  }

  /// Each write as its communicator, "(" if it opens, a dot for each event, and ")" if it closes.
  std::string take_all() {
    std::string taken;
    for (QueuedWrite write; queue.try_take(write);) {
      const auto& queued = std::get<QueuedEvents>(write);
      taken += std::to_string(queued.comm->id) + (queued.opened ? "(" : "") + std::string(queued.events.size(), '.') +
               (queued.closed ? ") " : " ");
    }
    return taken;
  }

  WriteQueue queue{1};
};

}  // namespace

TEST_CASE_METHOD(SmallQueue, "a full write queue refuses events and samples, but still closes what it has opened") {
  CHECK(add(1, true, false));
  CHECK_FALSE(add(1, false, false));
  queue.add(Samples());
  CHECK_FALSE(add(1, false, true));
  CHECK(take_all() == "1(.. 1) ");
  CHECK_FALSE(queue.is_full());
}

TEST_CASE_METHOD(SmallQueue, "a communicator that begins at a full write queue is opened with its first events") {
  add(1, true, false);
  add(2, true, false);
  add(2, false, false);
  CHECK(take_all() == "1(.. ");
  add(2, false, false);
  CHECK(take_all() == "2(.. ");
  add(2, false, true);
  CHECK(take_all() == "2..) ");
}

TEST_CASE_METHOD(SmallQueue, "communicators that come and go at a full write queue take no room") {
  add(1, true, false);
  add(2, true, true);
  add(3, true, false);
  add(3, false, true);
  CHECK(take_all() == "1(.. ");
}
