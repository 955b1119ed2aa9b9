// Jobs whose hosts run ahead of their cards. The simulation here knows only queues and durations.
#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "analysis/slow/slow.hpp"
#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives {
namespace {

/// Times are in microseconds.
struct AsyncJob {
  static constexpr Rank size = 4;
  static constexpr int steps = 24;
  static constexpr int ops = 8;

  bool overlap = false;                             ///< Compute waits for the ops only at the end of a step.
  std::array<int, size> sync_every = {1, 1, 1, 1};  ///< In steps. 0 is never.
  double jitter = 0.01;
  double card_factor = 1;  ///< Of rank 2, as is the next.
  double host_delay = 0;

  /// Returns when the last op ends.
  double run(test::ModelScript& script) const {
    std::mt19937 random(1);
    std::array<double, size> host{};
    std::array<double, size> compute{};
    double end = 0;
    for (int step = 0; step < steps; ++step) {
      for (Rank rank = 0; rank < size; ++rank) host[rank] += 1500 + (rank == 2 ? host_delay : 0);
      for (int op = 0; op < ops; ++op) {
        std::array<double, size> arrival{};
        for (Rank rank = 0; rank < size; ++rank) {
          const double noise = 1 + jitter * std::uniform_real_distribution(-1.0, 1.0)(random);
          const double ready = std::max({host[rank] += 20, compute[rank], overlap && op > 0 ? 0 : end});
          compute[rank] = ready + 2000 * noise * (rank == 2 ? card_factor : 1);
          arrival[rank] = std::max(compute[rank], end);
        }
        end = std::ranges::max(arrival) + 500;
        for (Rank rank = 0; rank < size; ++rank) {
          script.call(rank, host[rank] += 20, end, {.bytes = 1 << 20, .stream = 1, .kind = OpKind::all_reduce});
          Call& call = script.rank(rank).memberships[0].collectives.back();
          call.arrival = time_at(arrival[rank]);
          call.taken_at = TakenAt::card;
        }
      }
      for (Rank rank = 0; rank < size; ++rank) {
        if (sync_every[rank] == 0 || (step + 1) % sync_every[rank] != 0) continue;
        script.rank(rank).tracks.resize(1);
        script.rank(rank).tracks[0].spans.push_back(
            {.begin = time_at(std::exchange(host[rank], end)), .end = time_at(end), .kind = SpanKind::card_wait});
      }
    }
    return end;
  }

  static Time time_at(double microseconds) { return test::ModelScript::start + static_cast<Time>(microseconds * 1000); }

  SlowAnalysis analyse() const {
    test::ModelScript script(size);
    run(script);
    return analyse_slowness(script.build());
  }

  /// In nanoseconds.
  double true_cost() const {
    test::ModelScript unused(size);
    return 1000 * (run(unused) - AsyncJob{overlap, sync_every, jitter}.run(unused));
  }
};

AsyncJob any_async_job() {
  using Every = std::array<int, AsyncJob::size>;
  return {.overlap = GENERATE(false, true),
          .sync_every = GENERATE(Every{1, 1, 1, 1}, Every{1, 4, 4, 4}, Every{1, 0, 0, 0}, Every{4, 4, 1, 4}),
          .jitter = GENERATE(0.0, 0.02)};
}

}  // namespace

TEST_CASE("a job is healthy wherever its hosts wait for their cards, and replays as recorded") {
  const AsyncJob job = any_async_job();
  CAPTURE(job.overlap, job.sync_every, job.jitter);
  const SlowAnalysis slow = job.analyse();
  CHECK(slow.verdict == SlowVerdict::healthy);
  CHECK(slow.replay_error() < 1e-4);
}

TEST_CASE("a slow card is named alone, and priced at what the job wins without it") {
  AsyncJob job = any_async_job();
  job.card_factor = GENERATE(1.2, 1.5, 3.0);
  CAPTURE(job.overlap, job.sync_every, job.jitter, job.card_factor);
  const SlowAnalysis slow = job.analyse();
  REQUIRE(slow.culprits.size() == 1);
  CHECK(std::pair(slow.culprits[0].rank, slow.culprits[0].where) == std::pair(Rank{2}, Where::card));
  CHECK(slow.culprits[0].cost == Approx(job.true_cost()).epsilon(0.15));
  CHECK(slow.replay_error() < 1e-3);
}

TEST_CASE("a slow host is named alone, and priced at what the job wins without it") {
  AsyncJob job = any_async_job();
  job.host_delay = 30'000;
  CAPTURE(job.overlap, job.sync_every, job.jitter);
  const SlowAnalysis slow = job.analyse();
  REQUIRE(slow.culprits.size() == 1);
  CHECK(std::pair(slow.culprits[0].rank, slow.culprits[0].where) == std::pair(Rank{2}, Where::host));
  CHECK(slow.culprits[0].cost == Approx(job.true_cost()).epsilon(0.15));
}

TEST_CASE("a slow host that stays ahead of its card costs nothing") {
  CHECK(AsyncJob{.sync_every = {}, .host_delay = 10'000}.analyse().verdict == SlowVerdict::healthy);
}

}  // namespace hccl_diag::collectives
