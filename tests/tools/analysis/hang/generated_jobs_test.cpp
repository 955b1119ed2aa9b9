#include <catch2/catch.hpp>

#include "bench/jobs/captures.hpp"
#include "tests/tools/analysis/hang/hung_job.hpp"

namespace hccl_diag::test {
namespace {

using generator::FaultKind;

/// Small, so that many fit in a test. The benchmark does the same with 1,024 ranks.
generator::JobPlan varied_plan(std::uint64_t seed) {
  return {.tensor = seed % 3 == 0 ? 2U : 4U,
          .data = 2,
          .pipeline = seed % 7 == 0 ? 2U : 4U,
          .steps = 8,
          .clock_offset_s = 12,
          .clock_drift_ppm = 100,
          .launch_only = seed % 4 >= 2,
          .rings = seed % 2 == 0,
          .hang_s = 20,
          .seed = seed};
}

Finding diagnose_generated(const generator::JobPlan& plan) {
  const TempDir directory;
  write_captures(simulate(plan), directory.path());
  return diagnose(collectives::load_job({&directory.path(), 1}, {.depth = collectives::Depth::newest}, print_warning));
}

TEST_CASE("each of 100 seeded faults in a generated job points to its rank alone") {
  constexpr std::array kinds = {FaultKind::killed, FaultKind::frozen, FaultKind::stalled, FaultKind::skipped,
                                FaultKind::other_count};
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    generator::JobPlan plan = varied_plan(seed);
    const FaultKind kind = kinds[seed % kinds.size()];
    plan.faults.push_back(seeded_fault(plan, kind));
    const Finding finding = diagnose_generated(plan);
    INFO("seed " << seed << ": rank " << plan.faults[0].rank << " " << name_of(kind) << "\n" << finding.text);

    Condition expected = kind == FaultKind::killed ? Condition::died : Condition::frozen;
    if (!plan.rings) expected = Condition::died_or_frozen;
    if (kind == FaultKind::stalled) expected = Condition::never_entered;
    if (kind >= FaultKind::skipped)
      expected = finding.mismatches.empty() ? Condition::deadlocked : Condition::mismatched;
    if (plan.launch_only && (expected == Condition::never_entered || expected == Condition::deadlocked)) {
      CHECK(finding.blamed.empty());
      CHECK(finding.suspects == Ranks{plan.faults[0].rank});
    } else {
      CHECK(finding.blamed == Culprits{{plan.faults[0].rank, expected}});
    }
  }
}

TEST_CASE("none of 100 generated jobs that end is accused, slow as some are") {
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    generator::JobPlan plan = varied_plan(seed);
    if (seed % 5 == 0) plan.faults.push_back(seeded_fault(plan, FaultKind::straggler));
    const Finding finding = diagnose_generated(plan);
    INFO("seed " << seed << "\n" << finding.text);
    CHECK(finding.verdict == Verdict::healthy);
  }
}

TEST_CASE("a generated job is not accused at any moment of its run") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const TempDir directory;
    write_captures(simulate(varied_plan(seed)), directory.path());
    const auto source = collectives::open_job({&directory.path(), 1}, collectives::Depth::newest, print_warning);
    const collectives::Period period = source->load({}).period;
    for (Time time = period.begin; time < period.end; time += period.length() / 40) {
      const Finding finding =
          diagnose(source->load({.until = collectives::Moment::at(time), .depth = collectives::Depth::newest}));
      INFO("seed " << seed << " at " << time - period.begin << "\n" << finding.text);
      CHECK_FALSE(finding.is_finding());
    }
  }
}

}  // namespace
}  // namespace hccl_diag::test
