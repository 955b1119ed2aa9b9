#include <catch2/catch.hpp>

#include "pipeline/schedule/bottlenecks.hpp"
#include "tests/tools/pipeline/kernel.hpp"

namespace hccl_diag::pipeline::test {

using Catch::Contains;

TEST_CASE("a wait holds its pipe until the set has ended, wherever the two stand in the program") {
  Kernel kernel;
  kernel.wait("MTE2", "V");
  kernel.vadd(Kernel::ub(8, true), Kernel::ub(8, true), Kernel::ub());
  kernel.load(Kernel::ub(50), Kernel::gm(50));
  kernel.set("MTE2", "V");
  const Schedule& schedule = kernel.run();

  CHECK(schedule[3].end == 101);
  CHECK(schedule[0].start == 101);
  CHECK(schedule[1].start == 102);
  CHECK(schedule.total_cycles == 118);
}

TEST_CASE("a slice of a slice becomes valid with the whole, and excuses no other input") {
  Kernel kernel;
  const TensorPtr whole = Kernel::ub(16);
  const TensorPtr nested = Kernel::part(Kernel::part(whole, 0, 8), 0, 4);
  const TensorPtr late = Kernel::ub(4);
  kernel.load(whole, Kernel::gm(16));
  kernel.load(late, Kernel::gm(4));
  kernel.vadd(nested, late, Kernel::ub());

  CHECK(kernel.run()[2].start == 40);
}

TEST_CASE("a transfer starts only while its source has the expected tag") {
  Kernel kernel;
  const TensorPtr mailbox = Kernel::ub();
  kernel.load(mailbox, Kernel::gm(), {.sets_tag = 1});
  kernel.load(mailbox, Kernel::gm(), {.sets_tag = 2});
  kernel.load(Kernel::ub(), mailbox, {.expects_tag = 2});

  SECTION("the later tag releases it") { CHECK(kernel.run()[2].start == 32); }
  SECTION("a tag that has been replaced never comes back") {
    kernel.load(Kernel::ub(), mailbox, {.expects_tag = 1});
    CHECK_THROWS_WITH(kernel.run(), Contains("k.py:4: it awaits tag 1") && Contains("its tag is 2"));
  }
}

TEST_CASE("time runs past 32 bits") {
  Kernel kernel;
  for (int load = 0; load < 3; ++load) kernel.load(Kernel::ub(max_elements), Kernel::gm(max_elements));
  CHECK(kernel.run().total_cycles == 6 * max_elements);
}

TEST_CASE("an id is free for another pair of pipes or another core, but the two spellings never pair") {
  Kernel kernel;
  kernel.core("a");
  kernel.sync("MTE2", "V");
  kernel.sync("V", "V");
  kernel.core("b");
  kernel.set("MTE2", "V");

  SECTION("same spelling") {
    kernel.wait("MTE2", "V");
    CHECK(kernel.run().total_cycles == 4);
  }
  SECTION("other spelling") {
    kernel.recorder.wait_flag("b_PIPE-MTE2", "b_PIPE-V", 0, kernel.site());
    CHECK_THROWS_WITH(kernel.run(),
                      Contains("b_MTE2>b_V id 0 is awaited at k.py:6 but never set") && !Contains("a MTE2"));
  }
}

TEST_CASE("a mistake that a loop repeats is cut short") {
  Kernel kernel;
  for (int id = 0; id < 1000; ++id) kernel.set("S", "V", id);
  CHECK_THROWS_WITH(kernel.run(), Contains("1,000 sets, 0 waits") && Contains("and 960 more"));
}

TEST_CASE("a deadlock shows its cycle, without the pipes that are only held up by it") {
  Kernel kernel;
  const TensorPtr data = Kernel::ub();
  const TensorPtr sum = Kernel::ub();
  kernel.wait("V", "MTE2");
  kernel.load(data, Kernel::gm());
  kernel.vadd(data, data, sum);
  kernel.set("V", "MTE2");
  kernel.load(Kernel::gm(), sum);

  CHECK_THROWS_WITH(kernel.run(), Contains("cycle: PIPE-MTE2 -> PIPE-V -> PIPE-MTE2") &&
                                      Contains("PIPE-MTE2 has yet to provide with MOV-GM_TO_UB at k.py:2") &&
                                      Contains("PIPE-MTE3 is blocked at MOV-UB_TO_GM at k.py:5"));
}

TEST_CASE("a deadlock on a tensor that was written in slices says what to do") {
  Kernel kernel;
  const TensorPtr whole = Kernel::ub(16);
  kernel.load(Kernel::part(whole, 0, 8), Kernel::gm());
  kernel.load(Kernel::gm(16), whole);
  CHECK_THROWS_WITH(kernel.run(), Contains("set_valid()"));
}

TEST_CASE("the critical path and the stalls follow the input that came last") {
  Kernel kernel;
  const TensorPtr early = Kernel::ub();
  const TensorPtr late = Kernel::tensor(Memory::ub, {100});
  kernel.load(early, Kernel::gm());
  kernel.load(late, Kernel::ub(100, true));
  kernel.vadd(early, late, Kernel::ub());
  kernel.sync("V", "S", 7);
  const Schedule& schedule = kernel.run();

  CHECK(critical_path(schedule) == std::vector<Index>{1, 2, 3, 4});
  const std::vector<Stall> stalls = find_stalls(kernel.program, schedule);
  REQUIRE(stalls.size() == 2);
  CHECK(stalls[0].awaited == "flag V>S id 7");
  CHECK(stalls[0].cycles == 217);
  CHECK(stalls[1].provider == 1);
  CHECK(stalls[1].cycles == 200);
}

}  // namespace hccl_diag::pipeline::test
