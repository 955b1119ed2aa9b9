#include <catch2/catch.hpp>

#include "analysis/stacks/excess_time.hpp"
#include "analysis/stacks/last_stacks.hpp"

namespace hccl_diag::collectives {
namespace {

const Frame main_calls_load{"main", "/job/train.py", 10};
const Stack loading = {{"load", "/job/data.py", 5}, main_calls_load};
const Stack decoding = {{"load", "/job/data.py", 6}, main_calls_load};
const Stack computing = {{"forward", "/job/model.py", 7}, {"main", "/job/train.py", 11}};
const Stack reducing = {{"backward", "/env/site-packages/torch/_tensor.py", 600}, {"main", "/job/train.py", 12}};
const Stack saving = {{"save", "/job/train.py", 3}, {"main", "/job/train.py", 13}};

/// A rank that is sampled every 10 ms.
struct SampledRank {
  void spend(const Stack& stack, int milliseconds) {
    record.stacks.push_back(stack);
    for (int done = 0; done < milliseconds; done += 10) {
      record.stack_samples.push_back(
          {now += 10 * millisecond, 10 * millisecond, 1, static_cast<std::uint32_t>(record.stacks.size() - 1)});
    }
  }

  RankRecord record;
  Time now = second;
};

/// In each of 40 steps all compute for 50 ms, and the peer then waits for as long as `delay` holds up the culprit.
struct TwoRanks {
  explicit TwoRanks(const std::function<void(SampledRank&, int step)>& delay) {
    for (int step = 0; step < 40; ++step) {
      for (SampledRank* rank : {&culprit, &peer}) {
        rank->record.steps.push_back({static_cast<std::uint64_t>(step), rank->now + 1});
        rank->spend(computing, 50);
      }
      delay(culprit, step);
      peer.spend(reducing, static_cast<int>((culprit.now - peer.now) / millisecond));
    }
  }

  std::optional<ExcessTime> explain(double cost_ms, const Period& period = Period::always()) const {
    const RankPeriod peers[] = {{&peer.record, period}};
    return find_excess_time({&culprit.record, period}, peers, cost_ms * millisecond);
  }

  SampledRank culprit;
  SampledRank peer;
};

TEST_CASE("stacks: time spread over a function's lines is found, though the rank spends more elsewhere") {
  const TwoRanks job([](SampledRank& rank, int) {
    rank.spend(loading, 10);
    rank.spend(decoding, 20);
  });
  const std::optional<ExcessTime> excess = job.explain(1200);
  REQUIRE(excess);
  CHECK(excess->kind == ExcessTime::Kind::code);
  CHECK(excess->stack == decoding);
  CHECK_FALSE(job.explain(5000));
  CHECK_FALSE(job.explain(1200, {0, second}));
}

TEST_CASE("stacks: rare long stretches are pauses") {
  const int every = GENERATE(40, 10);
  const TwoRanks job([&](SampledRank& rank, int step) { rank.spend(saving, step % every == 5 ? 500 : 0); });
  const std::optional<ExcessTime> excess = job.explain(500);
  REQUIRE(excess);
  CHECK(describe(*excess) == (every == 40 ? "paused once, for about 500 ms, in save (train.py:3)."
                                          : "paused 4 times, for about 2.00 s in all, in save (train.py:3)."));
}

TEST_CASE("stacks: a difference within the noise of sampling names nothing") {
  const TwoRanks job([](SampledRank& rank, int step) { rank.spend(computing, step % 4 == 0 ? 10 : 0); });
  CHECK_FALSE(job.explain(100));
}

TEST_CASE("stacks: a rank's own recorded waits are not its fault") {
  TwoRanks job([](SampledRank& rank, int) {
    rank.record.memberships.resize(1);
    rank.record.memberships[0].waits.push_back({.begin = rank.now + 1, .end = rank.now + 31 * millisecond});
    rank.spend(loading, 30);
  });
  CHECK_FALSE(job.explain(1200));
}

TEST_CASE("stacks: garbage collection counts only beyond that of the peers") {
  TwoRanks job([](SampledRank& rank, int) {
    rank.record.tracks.resize(1);
    rank.record.tracks[0].spans.push_back(
        {.begin = rank.now + 1, .end = rank.now + 30 * millisecond, .kind = SpanKind::garbage_collection});
    rank.spend(loading, 30);
  });
  CHECK(job.explain(1200)->kind == ExcessTime::Kind::garbage_collection);
  CHECK(job.explain(1200)->stack == loading);
  job.peer.record.tracks = job.culprit.record.tracks;
  CHECK(job.explain(1200)->kind == ExcessTime::Kind::code);
}

TEST_CASE("stacks: equal last stacks are grouped across installations, and the blamed come first") {
  Job job;
  Stack elsewhere = reducing;
  elsewhere[0].file = "/other/lib/dist-packages/torch/_tensor.py";
  job.ranks = {{.rank = 0, .last_stack = reducing, .last_stack_is = LastStack::current},
               {.rank = 1, .last_stack = elsewhere, .last_stack_is = LastStack::current},
               {.rank = 2, .last_stack_is = LastStack::unread, .stack_problem = "py-spy was not found"},
               {.rank = 3, .last_stack = loading, .last_stack_is = LastStack::raised},
               {.rank = 4}};
  const Rank blamed[] = {3};
  CHECK(stack_groups_text(group_last_stacks(job, blamed)) ==
        "Rank 3 ended by an exception in\n    load (data.py:5)\n    main (train.py:10)\n"
        "Rank 2 has no Python stack: a thread seems to keep the GIL, and py-spy was not found.\n"
        "Ranks 0-1 were last in\n    backward (torch/_tensor.py:600)\n    main (train.py:12)\n");
}

}  // namespace
}  // namespace hccl_diag::collectives
