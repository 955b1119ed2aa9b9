#include "pipeline/costs/cost_model.hpp"
#include "pipeline/costs/rate_table.hpp"
#include "pipeline/results/measured_runs.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/fuzz/targets/input.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {

bool fuzz_costs(std::string_view bytes) {
  const TempDir directory;
  write_parts(bytes, directory.path(), {"costs.tsv", "PipeUtilization.csv"});
  const bool has_rates = is_accepted([&] {
    for (const auto& [key, entry] : pipeline::read_rate_table(directory / "costs.tsv").curves) {
      for (const std::int64_t x : {1, 1000, 1 << 30}) {
        pipeline::cycles_for(x, entry.curve->at(static_cast<double>(x), 2));
      }
    }
  });
  return is_accepted([&] { pipeline::read_measured_runs(directory / "PipeUtilization.csv"); }) && has_rates;
}

}  // namespace hccl_diag::test
