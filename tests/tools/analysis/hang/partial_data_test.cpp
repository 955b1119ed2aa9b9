// With any ranks' files removed or cut short, a verdict may get weaker, but never wrong.
#include <catch2/catch.hpp>
#include <random>

#include "bench/jobs/captures.hpp"
#include "tests/tools/analysis/hang/card_job.hpp"
#include "tests/tools/analysis/hang/hung_job.hpp"

namespace hccl_diag::test {
namespace {

using Random = std::mt19937_64;

/// HCCL_DIAG_TEST_SEEDS tries more.
std::uint64_t seed_count(std::uint64_t usual) {
  const char* text = std::getenv("HCCL_DIAG_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe): no other thread runs.
  return text == nullptr ? usual : std::stoull(text);
}

/// For some ranks, the share of their data that is kept. The faulty one is often among them.
std::map<Rank, double> random_losses(Random& random, std::uint32_t size, Rank faulty) {
  std::map<Rank, double> kept;
  const auto lose = [&](Rank rank) {
    kept[rank] = random() % 2 == 0 ? 0 : static_cast<double>(1 + random() % 99) / 100;
  };
  for (auto count = 1 + random() % 3; count-- > 0;) lose(static_cast<Rank>(random() % size));
  if (random() % 4 == 0) lose(faulty);
  if (kept.size() == size) kept.erase(kept.begin());
  return kept;
}

void check_is_not_wrong(const Finding& finding, Rank faulty) {
  INFO(finding.text);
  CHECK(finding.verdict != Verdict::healthy);
  CHECK(finding.blamed.size() == finding.blamed.count(faulty));
}

/// Two ranks of tensor parallelism, two of data parallelism, and one to three stages.
CardJob random_card_job(Random& random, std::uint32_t stages, Rank faulty, bool is_card) {
  CardJob job(4 * stages);
  const bool overlaps = random() % 2 == 0;
  const auto faulty_step = 2 + random() % 4;
  const auto faulty_place = random() % 3;
  for (Rank rank = 0; rank < 4 * stages; ++rank) {
    const std::string tensor = "tp" + std::to_string(rank / 2);
    const std::string data = "dp" + std::to_string(rank & ~2U);
    job.add_comm(tensor, {rank & ~1U, rank | 1U});
    job.add_comm(data, {rank & ~2U, rank | 2U});
    const auto synchronizes_every = random() % 5;
    for (std::uint64_t step = 1; step <= 8; ++step) {
      const auto compute = [&](std::uint64_t place) {
        if (rank == faulty && step == faulty_step && place == faulty_place)
          is_card ? job.stall_card(rank) : job.stall_host(rank);
        job.kernel(rank);
      };
      if (rank >= 4) job.batch(rank, {{OpKind::receive, rank - 4}});
      compute(0);
      job.all_reduce(rank, tensor);
      if (rank + 4 < 4 * stages) job.batch(rank, {{OpKind::send, rank + 4}, {OpKind::receive, rank + 4}});
      compute(1);
      job.all_reduce(rank, data, overlaps);
      compute(2);
      job.all_reduce(rank, tensor);
      job.all_reduce(rank, data);
      if (synchronizes_every != 0 && step % synchronizes_every == 0) job.synchronize(rank);
      if (rank >= 4) job.batch(rank, {{OpKind::send, rank - 4}});
    }
  }
  return job;
}

TEST_CASE("a simulated job on cards names its stuck rank, and no other when data is lost") {
  for (std::uint64_t seed = 1; seed <= seed_count(60); ++seed) {
    Random random(seed);
    const auto stages = static_cast<std::uint32_t>(1 + random() % 3);
    const auto faulty = static_cast<Rank>(random() % (std::uint64_t{4} * stages));
    const bool is_card = random() % 2 == 0;
    const CardJob job = random_card_job(random, stages, faulty, is_card);
    const Finding whole = diagnose(job.record());
    INFO("seed " << seed << ": the " << (is_card ? "card" : "host") << " of rank " << faulty << "\n" << whole.text);
    CHECK(whole.blamed == Culprits{{faulty, is_card ? Condition::never_finished : Condition::never_entered}});
    for (const std::uint64_t follow_every : {1, 1, 3, 0}) {
      INFO("following one op in " << follow_every);
      if (follow_every != 1) check_is_not_wrong(diagnose(job.record({follow_every})), faulty);
      check_is_not_wrong(diagnose(job.record({follow_every, random_losses(random, 4 * stages, faulty)})), faulty);
    }
  }
}

void lose_files(const std::filesystem::path& directory, const std::map<Rank, double>& kept) {
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(directory), {});
  for (const std::filesystem::path& file : files) {
    const auto share = kept.find(static_cast<Rank>(std::stoul(file.filename().string().substr(4))));
    if (share == kept.end()) continue;
    const auto size = static_cast<std::uintmax_t>(share->second * static_cast<double>(file_size(file)));
    size == 0 ? void(std::filesystem::remove(file)) : resize_file(file, size);
  }
}

TEST_CASE("a generated job names no innocent rank when files are removed or cut short") {
  using enum generator::FaultKind;
  constexpr std::array kinds = {killed, frozen, stalled, skipped, other_count};
  for (std::uint64_t seed = 1; seed <= seed_count(60); ++seed) {
    Random random(seed);
    generator::JobPlan plan{.tensor = random() % 2 == 0 ? 2U : 4U,
                            .data = 2,
                            .pipeline = 2,
                            .steps = 8,
                            .launch_only = random() % 3 == 0,
                            .rings = random() % 2 == 0,
                            .hang_s = 20,
                            .seed = seed};
    plan.faults.push_back(seeded_fault(plan, kinds[seed % kinds.size()]));
    const Rank faulty = plan.faults[0].rank;
    const TempDir directory;
    write_captures(simulate(plan), directory.path());
    lose_files(directory.path(), random_losses(random, plan.ranks(), faulty));
    INFO("seed " << seed << ": rank " << faulty << " " << name_of(plan.faults[0].kind));
    check_is_not_wrong(diagnose(collectives::load_job({&directory.path(), 1}, {.depth = collectives::Depth::newest},
                                                      [](std::string_view) {})),
                       faulty);
  }
}

}  // namespace
}  // namespace hccl_diag::test
