#include "pipeline/schedule/hazards.hpp"

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "pipeline/schedule/region_tree.hpp"
#include "tests/tools/pipeline/kernel.hpp"

namespace hccl_diag::pipeline::test {
namespace {

std::vector<std::string> hazard_warnings(Kernel& kernel) {
  const Schedule& schedule = kernel.run();
  std::vector<std::string> warnings;
  for (const Hazard& hazard : find_hazards(kernel.program, schedule).found)
    warnings.push_back(describe(kernel.program, hazard));
  return warnings;
}

/// Loads and adds through the halves of one buffer. A load waits for the addition `distance` rounds before it.
void record_halves(Kernel& kernel, int distance) {
  constexpr int rounds = 6;
  const TensorPtr buffer = Kernel::ub(16);
  for (int round = 0; round < rounds; ++round) {
    const TensorPtr half = Kernel::part(buffer, round % 2 * 8, 8);
    if (round >= distance) kernel.wait("V", "MTE2", round - distance);
    kernel.line = 10;
    kernel.load(half, Kernel::gm());
    kernel.sync("MTE2", "V", round);
    kernel.vadd(half, half, Kernel::ub());
    if (round + distance < rounds) kernel.set("V", "MTE2", round);
  }
}

std::set<std::int64_t> indices_of(const Selection& selection) {
  std::set<std::int64_t> indices;
  for (std::int64_t step = 0; step < selection.count; ++step) indices.insert(selection.first + step * selection.step);
  return indices;
}

}  // namespace

TEST_CASE("correct double buffering draws no warning") {
  Kernel kernel;
  record_halves(kernel, 2);
  CHECK(hazard_warnings(kernel).empty());
}

TEST_CASE("a flag that comes a round too late draws one warning for the pair of lines") {
  Kernel kernel;
  record_halves(kernel, 3);
  CHECK(
      hazard_warnings(kernel) ==
      std::vector<std::string>{"k.py:10: MOV-GM_TO_UB on PIPE-MTE2 overwrites the UB tensor of k.py:0, but no flag or "
                               "tag orders it against the read by VADD on PIPE-V at k.py:13 (at least 4 times)"});
}

TEST_CASE("data that passes through GM needs a flag or a tag") {
  Kernel kernel;
  const TensorPtr mailbox = Kernel::gm(16);
  kernel.core("producer");

  SECTION("without either, even a reader that happens to be late is named") {
    kernel.load(mailbox, Kernel::ub(8, true));
    kernel.core("consumer");
    kernel.load(Kernel::ub(9000), Kernel::gm(9000));
    kernel.load(Kernel::ub(16), mailbox);
    const std::vector<std::string> warnings = hazard_warnings(kernel);
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0], Catch::StartsWith("k.py:3: MOV-GM_TO_UB on consumer-PIPE-MTE2 reads the GM tensor"));
  }
  SECTION("a tag") {
    kernel.load(mailbox, Kernel::ub(8, true), {.sets_tag = 1});
    kernel.core("consumer");
    kernel.load(Kernel::ub(16), mailbox, {.expects_tag = 1});
    CHECK(hazard_warnings(kernel).empty());
  }
  SECTION("a chain of flags through a third pipe") {
    kernel.load(mailbox, Kernel::ub(8, true));
    kernel.sync("MTE3", "S");
    kernel.sync("S", "MTE2");
    kernel.load(Kernel::ub(16), mailbox);
    CHECK(hazard_warnings(kernel).empty());
  }
  SECTION("slices that do not meet") {
    kernel.load(Kernel::part(mailbox, 0, 8), Kernel::ub(8, true));
    kernel.load(Kernel::ub(), Kernel::part(mailbox, 8, 8));
    CHECK(hazard_warnings(kernel).empty());
  }
}

TEST_CASE("two pipes that write one buffer are a hazard") {
  Kernel kernel;
  const TensorPtr buffer = Kernel::ub();
  kernel.load(buffer, Kernel::gm());
  kernel.vadd(Kernel::ub(8, true), Kernel::ub(8, true), buffer);
  const std::vector<std::string> warnings = hazard_warnings(kernel);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0],
             Catch::StartsWith("k.py:2: VADD on PIPE-V overwrites") && Catch::Contains("write by MOV-GM_TO_UB"));
}

TEST_CASE("a result stored over its own input is ordered by the data in between") {
  Kernel kernel;
  const TensorPtr data = Kernel::gm();
  const TensorPtr x = Kernel::ub();
  const TensorPtr sum = Kernel::ub();
  kernel.load(x, data);
  kernel.vadd(x, x, sum);
  kernel.load(data, sum);
  CHECK(hazard_warnings(kernel).empty());
}

TEST_CASE("the region tree finds exactly the strided tiles that share an element") {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); };
  const auto any_selection = [&] {
    const std::int64_t step = (1 + below(5)) * (below(2) == 0 ? 1 : -1);
    return Selection{.first = 20 + below(20), .step = step, .count = 1 + below(4)};
  };
  std::vector<std::vector<Selection>> keys(80);
  std::vector<Region> regions;
  std::vector<const Region*> pointers;
  regions.reserve(keys.size());
  for (auto& key : keys) {
    key = {any_selection(), any_selection()};
    pointers.push_back(&regions.emplace_back(Region().narrowed({60, 60}, key)));
  }
  const auto meet = [](const Selection& one, const Selection& other) {
    const std::set<std::int64_t> indices = indices_of(one);
    return std::ranges::any_of(indices_of(other), [&](std::int64_t index) { return indices.contains(index); });
  };

  const RegionTree tree(pointers);
  for (std::size_t one = 0; one < keys.size(); ++one) {
    std::vector<std::size_t> expected;
    for (std::size_t other = 0; other < keys.size(); ++other) {
      if (meet(keys[one][0], keys[other][0]) && meet(keys[one][1], keys[other][1])) expected.push_back(other);
    }
    std::vector<std::size_t> found;
    tree.find_overlaps(one, found);
    CHECK_THAT(found, Catch::UnorderedEquals(expected));
  }
}

}  // namespace hccl_diag::pipeline::test
