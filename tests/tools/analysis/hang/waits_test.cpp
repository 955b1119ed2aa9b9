#include <catch2/catch.hpp>

#include "analysis/hang/call_pattern.hpp"
#include "analysis/hang/digraph.hpp"
#include "tests/tools/analysis/hang/hung_job.hpp"

namespace hccl_diag::test {
namespace {

using Catch::Contains;

TEST_CASE("waits are followed across communicators and messages to each first cause") {
  HungJob job(7);
  job.enter({0, 1});
  job.enter({2}, all_reduce(), job.add_comm("pair", {2, 3}));
  const OpId receive = job[3].begin(job.world, non_blocking(receive_from(4)));
  job[3].mark(job.world, receive, Mark::waiting);
  job.enter({5}, send_to(6));
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.blamed == Culprits{{4, Condition::never_entered}, {6, Condition::never_entered}});
  CHECK(finding.victims == Ranks{0, 1, 2, 3, 5});
}

TEST_CASE("a stalled rank is not excused by a receive that it posted in advance") {
  HungJob job(3);
  job.enter({1}, non_blocking(receive_from(0)));
  job.enter({0, 2});
  job.pass(minute);
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::never_entered}});
}

TEST_CASE("a rank that polls for a dead one is its victim") {
  HungJob job(3);
  job[2].exit(1);
  job.enter({1}, non_blocking(receive_from(2)));
  job.enter({0}, receive_from(1));
  job.pass(minute, {2});
  CHECK(job.diagnose().blamed == Culprits{{2, Condition::exited}});
}

TEST_CASE("a receive from anyone waits for those that have not finished") {
  HungJob job(3);
  job.enter({0}, receive_from(no_rank));
  job[1].exit();
  job.pass(minute, {1});
  CHECK(job.diagnose().blamed == Culprits{{2, Condition::never_entered}});
}

TEST_CASE("a cycle of waits is named without those that only hang from it") {
  HungJob job(4);
  job.enter({0}, receive_from(1));
  job.enter({1}, receive_from(0));
  job.enter({2, 3});
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.cycles == std::vector<Ranks>{{0, 1}});
  CHECK(finding.blamed == Culprits{{0, Condition::deadlocked}, {1, Condition::deadlocked}});
}

TEST_CASE("of two ranks that wait for each other, the one that skipped a call is named") {
  HungJob job(2);
  const std::string other = job.add_comm("other", {0, 1});
  for (int step = 0; step < 20; ++step) {
    job.all_call(job.world, all_reduce());
    job.all_call(other, all_reduce());
  }
  const Rank skipper = GENERATE(0, 1);
  job.enter({1 - skipper});
  job.enter({skipper}, all_reduce(), other);
  job.pass(minute);
  CHECK(job.diagnose().blamed == Culprits{{skipper, Condition::deadlocked}});
}

TEST_CASE("a mismatch names its field and the rank that differs, also in a job of two") {
  Op usual = collective(OpKind::reduce, 256, 0);
  usual.reduce = ReduceOp::sum;
  Op odd = usual;
  const std::string field = GENERATE("op", "data_type", "count", "root", "reduce");
  if (field == "op") odd.kind = OpKind::all_reduce;
  if (field == "data_type") odd.data_type = DataType::int32;
  if (field == "count") odd.bytes = 4 * (odd.count = 255);
  if (field == "root") odd.root = 1;
  if (field == "reduce") odd.reduce = ReduceOp::max;

  const Rank size = GENERATE(2, 4);
  HungJob job(size, {}, usual);
  for (Rank rank = 0; rank < size; ++rank) job.enter({rank}, rank == 1 ? odd : usual);
  job.pass(millisecond);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::mismatch);
  CHECK(finding.mismatches.at(0).field == field);
  CHECK(finding.blamed == Culprits{{1, Condition::mismatched}});
}

TEST_CASE("uneven exchanges, and the same bytes under another type, are legal") {
  HungJob job(2);
  for (const OpKind kind : {OpKind::all_to_all_v, OpKind::all_gather_v, OpKind::gather_v, OpKind::reduce_scatter_v}) {
    for (Rank rank = 0; rank < 2; ++rank) job[rank].call(job.world, collective(kind, 10 + rank));
  }
  Op packed = collective(OpKind::broadcast, 8, 0);
  job[0].call(job.world, packed);
  packed.data_type = DataType::other;
  packed.count = packed.bytes;
  job[1].call(job.world, packed);
  job.exit();
  CHECK(job.diagnose().verdict == Verdict::healthy);
  CHECK_THAT(job.diagnose().text, Contains("were not checked"));
}

TEST_CASE("a pattern is seen in the crash rings although the segments stop well before them") {
  ScriptedJob job(2);
  const std::string other = job.add_comm("other", {0, 1});
  const int written_steps = GENERATE(0, 10, 20, 30);
  for (int step = 0; step < 49; ++step) {
    for (ScriptedRank& rank : job) rank.set_dropping(step >= written_steps);
    job.all_call(job.world, all_reduce(256));
    job.all_call(other, all_reduce(256));
  }
  job[0].begin(job.world, all_reduce(256));
  job[1].begin(job.world, all_reduce(128));
  for (ScriptedRank& rank : job) {
    rank.commit();
    rank.leave_ring(true);
  }
  CHECK(diagnose(job.load({.depth = collectives::Depth::newest})).blamed == Culprits{{1, Condition::mismatched}});
}

TEST_CASE("a message that waits for another tag is a mismatch") {
  HungJob job(2);
  job.enter({0}, send_to(1, 7));
  job.enter({1}, receive_from(0, 8));
  job.pass(minute);
  CHECK_THAT(job.diagnose().text, Contains("the tag is") && Contains("7 on rank 0") && Contains("8 on rank 1"));
}

TEST_CASE("a message that a later receive took is no mismatch for the one that it overtook") {
  HungJob job(2);
  const OpId overtaken = job[1].begin(job.world, non_blocking(receive_from(0, 9)));
  job[0].call(job.world, send_to(1, 7));
  job[1].call(job.world, receive_from(0, 7));
  job[1].mark(job.world, overtaken, Mark::waiting);
  job.enter({0}, receive_from(1, 7));
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::hang);
  CHECK(finding.cycles.size() == 1);
}

TEST_CASE("a receive that was posted in advance for another tag is no mismatch") {
  HungJob job(2);
  job.enter({1}, non_blocking(receive_from(0, 9)));
  job[0].call(job.world, send_to(1, 7));
  job[1].call(job.world, receive_from(0, 7));
  job.enter({0}, receive_from(1, 7));
  job.enter({1}, receive_from(0, 7));
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::hang);
  CHECK(finding.cycles.size() == 1);
}

TEST_CASE("a message that a receive from anyone may have taken is no mismatch") {
  HungJob job(2);
  job.enter({0}, non_blocking(receive_from(no_rank, 7)));
  job.enter({0}, receive_from(1, 9));
  job[1].call(job.world, send_to(0, 7));
  job.enter({1}, receive_from(0, 7));
  job.pass(minute);
  CHECK(job.diagnose().verdict == Verdict::hang);
  CHECK(job.diagnose().cycles == std::vector<Ranks>{{0, 1}});
}

TEST_CASE("a collective that one rank makes after the others have ended is its own fault") {
  HungJob job(3);
  job.enter({1});
  job[0].exit();
  job[2].exit();
  job.pass(minute, {0, 2});
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::mismatched}});
}

TEST_CASE("an op that all have entered and none finishes blames no single rank") {
  HungJob job(3);
  job.enter({0, 1, 2});
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::hang);
  CHECK(finding.blamed.empty());
  CHECK_THAT(finding.text, Contains("past the host"));
}

TEST_CASE("a card that stops completing is named while its host runs on") {
  HungJob job(3, {}, non_blocking(all_reduce()));
  for (int round = 0; round < 10; ++round) {
    for (const Rank rank : {0, 2}) job[rank].call(job.world, non_blocking(all_reduce()), second);
    job[1].pass(second).begin(job.world, non_blocking(all_reduce()));
  }
  job.pass(0);
  const Finding finding = job.diagnose();
  CHECK(finding.blamed == Culprits{{1, Condition::never_finished}});
  CHECK(finding.culprits.at(0).last_call->number == 13);
}

TEST_CASE("launch-only data in which all have launched points past the host") {
  HungJob job(3, {}, launch_only(all_reduce()));
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::unknown);
  CHECK_THAT(finding.text, Contains("the fault lies past the host") && Contains("launch-only"));
}

TEST_CASE("a host that stopped launching because its device waits is a victim") {
  const Op launch = launch_only(all_reduce());
  HungJob job(3, {}, launch);
  const std::string first = job.add_comm("first", {0, 1});
  const std::string second_pair = job.add_comm("second", {1, 2});
  job[1].call(first, launch);
  job[2].call(second_pair, launch);
  job[1].call(second_pair, launch);
  job[1].call(second_pair, launch);
  job.pass(minute);
  CHECK(job.diagnose().suspects == Ranks{0});
  CHECK(job.diagnose().victims == Ranks{1, 2});
}

TEST_CASE("the silence of a graph's replay is not accused") {
  Op captured = launch_only(all_reduce());
  captured.mode = OpMode::stream_capture;
  HungJob job(2, {}, captured);
  job[0].call(job.world, captured);
  job.pass(minute);
  CHECK(job.diagnose().situation == Situation::graph_replay);
  CHECK(job.diagnose().blamed.empty());
}

TEST_CASE("the longest repeated ending may overlap itself") {
  const auto length_in = [](std::string_view text) {
    return collectives::hang::longest_repeated_ending(std::vector<std::uint64_t>(text.begin(), text.end()));
  };
  CHECK(length_in("xabcabcab") == 5);
  CHECK(length_in("abcabcac") == 1);
  CHECK(length_in("aaaa") == 3);
  CHECK(length_in("abd") == 0);
}

TEST_CASE("a chain of a hundred thousand waits ends in its cycle") {
  constexpr Rank last = 99'999;
  collectives::hang::Digraph graph;
  graph.resize(last + 1);
  for (Rank node = 0; node < last; ++node) graph.add_edge(node, node + 1);
  graph.add_edge(last, last - 1);
  CHECK(graph.dead_ends_from(Ranks{0}) == std::vector<Ranks>{{last - 1, last}});
}

}  // namespace
}  // namespace hccl_diag::test
