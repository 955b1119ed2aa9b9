#include <catch2/catch.hpp>

#include "tests/tools/analysis/hang/card_job.hpp"
#include "tests/tools/analysis/hang/hung_job.hpp"

namespace hccl_diag::test {
namespace {

using Catch::Contains;
using collectives::hang::Where;
using Fault = void (CardJob::*)(Rank);

/// Four ranks, of which rank 2 has the fault in step 5 of 12. Rank 0 synchronises every `first` steps, and the others
/// every `rest`; 0 is never.
CardJob data_parallel(Fault fault, int first = 1, int rest = 4, int ops = 8, bool overlaps = false) {
  CardJob job(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    for (int step = 1; step <= 12; ++step) {
      for (int op = 0; op < ops; ++op) {
        if (fault != nullptr && rank == 2 && step == 5 && op == ops / 2) (job.*fault)(rank);
        job.kernel(rank);
        job.all_reduce(rank, "world", overlaps && op + 1 < ops);
      }
      const int every = rank == 0 ? first : rest;
      if (every != 0 && step % every == 0) job.synchronize(rank);
    }
  }
  return job;
}

void check_sole_culprit(const Finding& finding, Rank rank, Condition condition, Where where) {
  INFO(finding.text);
  CHECK(finding.verdict == Verdict::hang);
  REQUIRE(finding.blamed == Culprits{{rank, condition}});
  CHECK(finding.culprits[0].where == where);
  CHECK(finding.suspects.empty());
}

TEST_CASE("a stuck card is told from a stuck host, however the hosts synchronise and run ahead") {
  const auto sync = GENERATE(std::pair(1, 1), std::pair(1, 4), std::pair(4, 1), std::pair(0, 0));
  const int ops = GENERATE(8, 400);
  const bool overlaps = GENERATE(false, true);
  const Finding card = diagnose(data_parallel(&CardJob::stall_card, sync.first, sync.second, ops, overlaps).record());
  check_sole_culprit(card, 2, Condition::never_finished, Where::card);
  CHECK_THAT(card.text, Contains("its card never reached it"));
  CHECK(card.victims == Ranks{0, 1, 3});
  const Finding host = diagnose(data_parallel(&CardJob::stall_host, sync.first, sync.second, ops, overlaps).record());
  check_sole_culprit(host, 2, Condition::never_entered, Where::host);
}

TEST_CASE("a host that waits for its stuck card before it launches the op has a stuck card") {
  CardJob job = data_parallel(nullptr);
  job.stall_card(1);
  job.synchronize(1);
  for (Rank rank = 0; rank < 4; ++rank) job.all_reduce(rank);
  check_sole_culprit(diagnose(job.record()), 1, Condition::never_entered, Where::card);
}

TEST_CASE("a card that has not reached an op because another of its streams waits is a victim") {
  CardJob job = data_parallel(nullptr);
  job.add_comm("pair", {2, 3});
  job.add_comm("rest", {0, 1, 2});
  job.stall_card(3);
  for (const Rank rank : {2, 3}) job.all_reduce(rank, "pair");
  for (const Rank rank : {0, 1, 2}) job.all_reduce(rank, "rest");
  check_sole_culprit(diagnose(job.record()), 3, Condition::never_finished, Where::card);
}

TEST_CASE("a stuck host is not excused by a receive that its card waits in") {
  CardJob job = data_parallel(nullptr);
  job.add_comm("pair", {1, 2});
  job.batch(2, {{OpKind::receive, 1}}, "pair", true);
  job.stall_host(2);
  for (Rank rank = 0; rank < 4; ++rank) job.all_reduce(rank);
  job.batch(1, {{OpKind::send, 2}}, "pair");
  check_sole_culprit(diagnose(job.record()), 2, Condition::never_entered, Where::host);
}

TEST_CASE("a stuck stage of a pipeline that uses batches is named") {
  const bool is_card = GENERATE(false, true);
  CardJob job(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    for (int step = 0; step < 12; ++step) {
      if (rank == 2 && step == 6) is_card ? job.stall_card(rank) : job.stall_host(rank);
      std::vector<Message> messages;
      if (rank > 0) messages.push_back({OpKind::receive, rank - 1});
      if (rank < 3) messages.push_back({OpKind::send, rank + 1});
      job.kernel(rank);
      job.batch(rank, messages);
    }
  }
  check_sole_culprit(diagnose(job.record()), 2, is_card ? Condition::never_finished : Condition::never_entered,
                     is_card ? Where::card : Where::host);
}

TEST_CASE("a failed card is named with its code, and the timeouts of its victims are no evidence") {
  collectives::Job job = data_parallel(&CardJob::stall_card).record();
  for (collectives::RankRecord& rank : job.ranks) rank.card_fault = {rank.life.last_sign, 507048};
  CHECK(diagnose(job).blamed == Culprits{{2, Condition::never_finished}});

  job.ranks[2].card_fault->code = 507054;
  const Finding finding = diagnose(job);
  check_sole_culprit(finding, 2, Condition::card_failed, Where::card);
  CHECK_THAT(finding.text, Contains("507054") && Contains("ECC"));

  for (collectives::RankRecord& rank : job.ranks) rank.card_fault = {rank.life.started, 12345};
  CHECK(diagnose(job).blamed.empty());
}

TEST_CASE("launch times alone give suspects, and name the option that would settle it") {
  const Finding host = diagnose(data_parallel(&CardJob::stall_host).record({.follow_every = 0}));
  CHECK(host.verdict == Verdict::hang);
  CHECK(host.blamed.empty());
  CHECK(host.suspects == Ranks{2});
  CHECK_THAT(host.text, Contains("--completion"));

  const int rest = GENERATE(1, 4);
  const Finding card = diagnose(data_parallel(&CardJob::stall_card, 1, rest).record({.follow_every = 0}));
  CHECK(card.verdict != Verdict::healthy);
  CHECK(card.blamed.empty());
  CHECK_THAT(card.text, Contains("--completion"));
}

TEST_CASE("a rank that is missing from a creation is named") {
  const bool is_first = GENERATE(false, true);
  const bool is_pair = GENERATE(false, true);
  CardJob job = is_first ? CardJob(4) : data_parallel(nullptr);
  job.add_comm("new", is_pair ? Ranks{1, 2} : Ranks{0, 1, 2, 3});
  job.stall_host(2);
  for (const Rank rank : is_pair ? Ranks{1, 2} : Ranks{0, 1, 2, 3}) job.create(rank, "new");
  if (is_pair) {
    INFO("nothing tells which of the idle ranks belongs to the pair");
    CHECK(diagnose(job.record()).suspects == Ranks{0, 2, 3});
    CHECK(diagnose(job.record()).blamed.empty());
    for (Rank rank = 0; rank < 4; ++rank) job.all_reduce(rank);
  }
  const Finding finding = diagnose(job.record());
  check_sole_culprit(finding, 2, Condition::never_entered, Where::host);
  if (!is_pair) CHECK_THAT(finding.text, Contains("never entered the creation of new"));
  CHECK(diagnose(job.record({.kept = {{2, 0}}})).blamed == Culprits{{2, Condition::no_data}});
}

TEST_CASE("a rank that may run fused operators is not blamed for silence") {
  const Fault fault = GENERATE(&CardJob::stall_card, &CardJob::stall_host);
  collectives::Job job = data_parallel(fault).record();
  for (collectives::RankRecord& rank : job.ranks) rank.memberships[0].may_have_fused_ops = true;
  const Finding finding = diagnose(job);
  CHECK(finding.blamed.empty());
  CHECK(finding.suspects == Ranks{2});
  CHECK_THAT(finding.text, Contains("fused operators"));
}

TEST_CASE("a job in which no rank has made a call for the stall time is not healthy, unless it replays graphs") {
  collectives::Job job = data_parallel(nullptr).record();
  CHECK(diagnose(job).verdict == Verdict::unknown);
  CHECK(diagnose(job, {.stall = 2 * minute}).verdict == Verdict::healthy);
  for (collectives::RankRecord& rank : job.ranks) {
    const Time now = rank.life.last_sign;
    rank.tracks[0].spans.push_back(
        {.begin = now - millisecond, .end = now, .kind = collectives::SpanKind::graph_replay});
  }
  CHECK(diagnose(job).verdict == Verdict::healthy);
}

}  // namespace
}  // namespace hccl_diag::test
