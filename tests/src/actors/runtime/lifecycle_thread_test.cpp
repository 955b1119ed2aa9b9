#include "actors/runtime/lifecycle_thread.hpp"

#include <catch2/catch.hpp>
#include <numeric>
#include <thread>
#include <vector>

namespace hccl_diag::runtime {
namespace {

using RequestOutcome = LifecycleThread::Outcome;

TEST_CASE("requests from several threads never overlap, and each has run when its sender goes on") {
  static LifecycleThread& lifecycle = *new LifecycleThread(0);
  int total = 0;
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> senders;
  while (senders.size() < 3) {
    senders.emplace_back([&] {
      int own = 0;
      for (int sent = 1; sent <= 100; ++sent) {
        const RequestOutcome outcome = lifecycle.run([&] {
          ++total;
          ++own;
        });
        if (outcome != RequestOutcome::done || own != sent) ++wrong;
      }
    });
  }
  senders.clear();
  CHECK(total == 300);
  CHECK(wrong == 0);
}

TEST_CASE("behind a request that is stuck, senders time out, a full queue refuses, and the rest run later in order") {
  static LifecycleThread& lifecycle = *new LifecycleThread(0);
  static std::atomic<bool> is_stuck = true;
  static std::vector<std::size_t> ran;
  static std::atomic<std::size_t> last = 0;
  REQUIRE(lifecycle.run([] { is_stuck.wait(true); }) == RequestOutcome::pending);

  std::vector<std::size_t> numbers(LifecycleThread::capacity - 1);
  std::iota(numbers.begin(), numbers.end(), 1);
  for (const std::size_t number : numbers) {
    REQUIRE(lifecycle.run([number] {
      ran.push_back(number);
      last = number;
    }) == RequestOutcome::pending);
  }
  CHECK(lifecycle.post([] { ran.push_back(0); }) == RequestOutcome::refused);

  is_stuck = false;
  is_stuck.notify_one();
  while (last != numbers.back()) std::this_thread::yield();
  CHECK(lifecycle.run([] {}) == RequestOutcome::done);
  CHECK(ran == numbers);
}

}  // namespace
}  // namespace hccl_diag::runtime
