#include "io/parallel.hpp"

#include <catch2/catch.hpp>
#include <vector>

#include "io/error.hpp"

namespace hccl_diag {

TEST_CASE("parallel_for visits every index once") {
  const std::size_t count = GENERATE(0, 1, 1000);
  std::vector<int> visits(count);
  parallel_for(visits.size(), [&](std::size_t index) { ++visits[index]; });
  CHECK(visits == std::vector<int>(count, 1));
}

TEST_CASE("parallel_for rethrows the failure of the lowest index") {
  const auto fail_from_seven = [](std::size_t index) {
    if (index >= 7) fail("item {}", index);
  };
  CHECK_THROWS_WITH(parallel_for(100, fail_from_seven), "item 7");
}

TEST_CASE("finishing steps run in order, and none after a failure") {
  std::vector<std::size_t> finished;
  const auto work = [&](std::size_t index) {
    return [&, index] {
      if (index == 3) throw std::runtime_error("three");
      finished.push_back(index);
    };
  };
  CHECK_THROWS_WITH(parallel_in_order(100, work), "three");
  CHECK(finished == std::vector<std::size_t>{0, 1, 2});
}

}  // namespace hccl_diag
