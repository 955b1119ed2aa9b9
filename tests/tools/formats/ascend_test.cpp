#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "formats/load.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::collectives {
namespace {

/// Writes `ops`, which are keys, a millisecond apart, and the entries of a link matrix.
void write_profile_of(const test::TempDir& dir, int rank, const std::vector<std::string>& ops,
                      const std::string& links = "") {
  const auto folder = dir / fmt::format("rank{}_ascend_pt", rank);
  std::string members;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    members += fmt::format(
        R"x("{}": {{"Communication Time Info": {{"Start Timestamp(us)": {}.25, "Elapse Time(ms)": 0.5}}}},)x",
        ops[index], 1'750'000'000'000'000 + 1000 * index);
  }
  test::write_file(folder / fmt::format("profiler_info_{}.json", rank), "{}");
  test::write_file(folder / "ASCEND_PROFILER_OUTPUT/communication.json", "{" + members + "}");
  test::write_file(folder / "ASCEND_PROFILER_OUTPUT/communication_matrix.json",
                   R"({"hcom_allReduce__123_0@9123": {)" + links + "}}");
}

Job load_profiles(const std::filesystem::path& path, const Selection& selection = {}) {
  return load_job({&path, 1}, selection, [](std::string_view warning) { FAIL(warning); });
}

std::vector<std::uint64_t> collective_numbers(const RankRecord& rank) {
  std::vector<std::uint64_t> numbers;
  for (const Call& call : rank.memberships.at(0).collectives) numbers.push_back(call.number);
  return numbers;
}

}  // namespace

TEST_CASE("a profile's ops are numbered by their names and keep their exact times") {
  const test::TempDir dir;
  write_profile_of(dir, 0, {"hcom_allReduce__123_4@9123", "hcom_reduceScatter__123_6@9123"});
  const Job job = load_profiles(dir.path());
  const RankRecord& rank = job.ranks.at(0);
  CHECK(job.timing == Timing::device);
  CHECK(collective_numbers(rank) == std::vector<std::uint64_t>{5, 7});
  const Call& call = rank.memberships[0].collectives[1];
  CHECK(rank.shape_of(call).kind == OpKind::reduce_scatter);
  CHECK(call.begin == 1'750'000'000'001'000'250U);
  CHECK(call.duration() == 500'000);
}

TEST_CASE("where sends shift the indices on some rank, collectives are matched by their order") {
  const test::TempDir dir;
  write_profile_of(dir, 0, {"hcom_send__123_3_1@9123", "hcom_allReduce__123_4_1@9123"});
  write_profile_of(dir, 1, {"hcom_allReduce__123_3_1@9123"});
  const Job job = load_profiles(dir.path());
  CHECK(collective_numbers(job.ranks.at(0)) == collective_numbers(job.ranks.at(1)));
  CHECK(job.ranks[0].memberships[0].point_to_point.size() == 1);
}

TEST_CASE("links reveal a rank's place in its communicator, and members without a profile") {
  const test::TempDir dir;
  write_profile_of(dir, 1, {"hcom_allReduce__123_0@9123"}, R"("2-2": {}, "2-3": {})");
  write_profile_of(dir, 4, {"hcom_allReduce__123_0@9123"}, R"("0-0": {})");
  const Job job = load_profiles(dir.path());
  CHECK(job.communicators.at(0).members == std::vector<Rank>{4, no_rank, 1, no_rank});
  CHECK(job.missing_ranks == std::vector<Rank>{0, 2, 3});
}

TEST_CASE("a window keeps the calls that begin in it") {
  const test::TempDir dir;
  write_profile_of(dir, 0, {"hcom_allReduce__123_0@9123", "hcom_allReduce__123_1@9123"});
  CHECK(collective_numbers(load_profiles(dir.path(), {.last = millisecond}).ranks.at(0)) ==
        std::vector<std::uint64_t>{2});
}

TEST_CASE("a real timeline and a real database both give sizes, tasks and the ranks that are missing") {
  const auto samples = test::shared_path_or_skip("samples/ascend");
  if (!samples) return;
  const Job job = load_profiles(*samples / GENERATE("ddp-text-level1", "ddp-db-level1"), {.depth = Depth::tasks});
  const Membership& member = job.ranks.at(1).memberships.at(0);
  CHECK(job.missing_ranks == std::vector<Rank>{2, 3, 4, 5, 6, 7});
  CHECK(job.ranks[1].shape_of(member.collectives.at(0)).bytes == 4'097'000 * 4);
  CHECK(member.tasks.size() == 296);
  CHECK(member.transfers.size() == 4 * 7);
}

}  // namespace hccl_diag::collectives
