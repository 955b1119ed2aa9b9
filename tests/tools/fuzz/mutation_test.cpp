// A short, repeatable run of each fuzz target, from the seeds in tests/data/fuzz.
#include <catch2/catch.hpp>
#include <random>

#include "tests/support/files.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {
namespace {

using FuzzTarget = bool (*)(std::string_view);

std::string mutated(const std::string& original, int trial, std::mt19937& random) {
  std::string bytes = original;
  for (int changes = 1 + trial % 3; changes > 0; --changes) {
    const std::size_t at = random() % bytes.size();
    if (trial % 4 == 0) {
      bytes.replace(at, random() % 8, original.substr(random() % original.size(), 1 + random() % 24));
    } else {
      bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

/// A file named "fault-..." once crashed the target, and may be refused. The others are sound input.
void check_mutations(const std::string& name, FuzzTarget target, int trials) {
  int accepted = 0;
  for (const auto& seed : std::filesystem::directory_iterator(data_path("fuzz") / name)) {
    const std::string original = read_file(seed);
    INFO(seed.path());
    if (seed.path().filename().string().starts_with("fault-")) {
      CHECK_NOTHROW(target(original));
      continue;
    }
    REQUIRE(target(original));
    std::mt19937 random(1);
    for (int trial = 0; trial < trials; ++trial) accepted += target(mutated(original, trial, random)) ? 1 : 0;
  }
  CHECK(accepted > 0);
}

TEST_CASE("mutated dumps are analysed or refused") { check_mutations("dump", fuzz_dump, 3000); }
TEST_CASE("mutated captures are analysed or refused") { check_mutations("job", fuzz_job, 200); }
TEST_CASE("mutated Ascend profiles are analysed or refused") { check_mutations("profile", fuzz_profile, 200); }
TEST_CASE("mutated profiler traces are analysed or refused") { check_mutations("trace", fuzz_trace, 200); }
TEST_CASE("mutated logs are analysed or refused") { check_mutations("logs", fuzz_logs, 300); }
TEST_CASE("mutated metric views are computed or refused") { check_mutations("metrics", fuzz_metrics, 500); }
TEST_CASE("mutated cost tables are read or refused") { check_mutations("costs", fuzz_costs, 500); }
TEST_CASE("mutated serving events are parsed or refused") { check_mutations("serving", fuzz_serving, 50); }
TEST_CASE("mutated settings are read or refused") { check_mutations("settings", fuzz_settings, 3000); }

}  // namespace
}  // namespace hccl_diag::test
