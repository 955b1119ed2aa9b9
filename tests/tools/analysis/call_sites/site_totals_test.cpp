#include "analysis/call_sites/site_totals.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::collectives {
namespace {

/// Any address inside this program will do for a call site.
Op from_site(int number, Op op) {
  static const char sites[2] = {};
  op.call_site = reinterpret_cast<std::uint64_t>(&sites[number]);
  return op;
}

}  // namespace

TEST_CASE("calls are summed by site, and a rank's wait depends on the ranks left out") {
  test::ScriptedJob script(2);
  script.all_call(script.world, from_site(0, test::all_reduce(100)));
  script[1].pass(5 * millisecond);
  script.all_call(script.world, from_site(1, test::all_reduce(10)));
  script.exit();
  const Job job = script.load();

  const std::vector<SiteTotal> all = totals_by_call_site(job, {});
  REQUIRE(all.size() == 2);
  CHECK(all[0].calls == 2);
  CHECK(all[0].bytes == 800);
  CHECK(all[0].wait == 0);
  CHECK(all[1].site.offset == all[0].site.offset + 1);
  CHECK(all[1].transfer == Approx(2 * millisecond));

  CHECK(totals_by_call_site(job, RankSet::parse("0")).at(1).wait == Approx(5 * millisecond));
  CHECK(totals_by_call_site(job, RankSet::parse("1")).at(1).wait == 0);
}

TEST_CASE("launches without a call site are told apart by their kind") {
  test::ScriptedJob script(1);
  script[0].call(script.world, test::launch_only(test::all_reduce()), 3 * millisecond);
  script[0].call(script.world, test::launch_only(test::collective(OpKind::barrier)), 3 * millisecond);
  script.exit();

  const std::vector<SiteTotal> totals = totals_by_call_site(script.load(), {});
  REQUIRE(totals.size() == 2);
  CHECK(totals[0].site.module.empty());
  CHECK(totals[0].launch == Approx(3 * millisecond));
  CHECK(totals[0].wait + totals[0].transfer == 0);
}

}  // namespace hccl_diag::collectives
