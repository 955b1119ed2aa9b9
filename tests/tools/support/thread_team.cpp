#include "tests/tools/support/thread_team.hpp"

#include <barrier>
#include <thread>

namespace hccl_diag::test {
namespace {

struct Postboxes {
  std::barrier<> meeting;
  std::vector<std::span<const std::string_view>> by_sender;
};

class ThreadTeam final : public collectives::Team {
 public:
  ThreadTeam(std::size_t index, Postboxes& boxes) : Team(index, boxes.by_sender.size()), boxes_(boxes) {}

  std::vector<std::string> exchange(std::span<const std::string_view> outgoing) const override {
    boxes_.by_sender[index()] = outgoing;
    boxes_.meeting.arrive_and_wait();
    std::vector<std::string> incoming;
    for (const auto messages : boxes_.by_sender) incoming.emplace_back(messages[index()]);
    boxes_.meeting.arrive_and_wait();
    return incoming;
  }

 private:
  Postboxes& boxes_;
};

}  // namespace

std::vector<std::string> run_as_team(std::size_t size,
                                     const std::function<std::string(const collectives::Team&)>& member) {
  Postboxes boxes{std::barrier(static_cast<std::ptrdiff_t>(size)),
                  std::vector<std::span<const std::string_view>>(size)};
  std::vector<std::string> results(size);
  std::vector<std::thread> threads;
  for (std::size_t index = 0; index < size; ++index) {
    threads.emplace_back([&, index] { results[index] = member(ThreadTeam(index, boxes)); });
  }
  for (std::thread& thread : threads) thread.join();
  return results;
}

}  // namespace hccl_diag::test
