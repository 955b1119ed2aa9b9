#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "analysis/summary/summary_output.hpp"
#include "job/held_ranks.hpp"
#include "tests/tools/support/scripted_job.hpp"
#include "tests/tools/support/thread_team.hpp"

namespace hccl_diag::collectives {
namespace {

struct Packed {
  std::optional<std::string> text;
  std::map<std::pair<int, std::string>, std::vector<double>> table;
  std::multiset<int> repeats;
  std::vector<bool> flags;
  Period period;

  bool operator==(const Packed&) const = default;
};

Job load_as_member(const std::filesystem::path& directory, const Team& team) {
  return load_job({&directory, 1}, {.team = &team}, [](std::string_view) {});
}

}  // namespace

TEST_CASE("a struct survives packing with all its fields") {
  const Packed value{"a", {{{1, "b"}, {0.5, 2}}}, {3, 3}, {true, false}, {4, 5}};
  CHECK(packing::unpack<Packed>(packing::pack(value)) == value);
  CHECK_THROWS(packing::unpack<Packed>(packing::pack(value).substr(0, 30)));
}

TEST_CASE("each member of a team knows all ranks, and holds the calls of its own") {
  hccl_diag::test::ScriptedJob job(5);
  job.all_call(job.world, hccl_diag::test::all_reduce());
  job.exit();
  const auto calls_held = hccl_diag::test::run_as_team(3, [&](const Team& team) {
    std::string counts;
    for (const RankRecord& rank : load_as_member(job.directory(), team).ranks) {
      counts += std::to_string(rank.memberships.at(0).collectives.size());
    }
    return counts;
  });
  CHECK(calls_held == std::vector<std::string>{"11000", "00110", "00001"});
}

TEST_CASE("a team of any size gives the summary that one process gives") {
  hccl_diag::test::ScriptedJob job(4);
  job.all_call(job.add_comm("pair", {0, 3}), hccl_diag::test::all_reduce());
  job[2].call(job.world, hccl_diag::test::launch_only(hccl_diag::test::all_reduce()));
  job.exit();
  for (const auto& segment : job.segments_of(1)) std::filesystem::remove(segment);
  const auto summary_of = [&](const Team& team) {
    const Job model = load_as_member(job.directory(), team);
    StringSink out;
    write_summary_json(out, summarise(model), model);
    return out.take();
  };
  const std::size_t size = GENERATE(2, 5);
  CHECK(hccl_diag::test::run_as_team(size, summary_of) == std::vector(size, summary_of(Team::alone())));
}

}  // namespace hccl_diag::collectives
