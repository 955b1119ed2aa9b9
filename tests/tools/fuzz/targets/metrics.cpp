#include "metrics/tree/load_view.hpp"
#include "metrics/views/experiment_xml.hpp"
#include "metrics/views/metrics_csv.hpp"
#include "metrics/views/summary.hpp"
#include "metrics/views/tree_page.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/fuzz/targets/input.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {

bool fuzz_metrics(std::string_view bytes) {
  const TempDir directory;
  write_parts(bytes, directory.path(), {"config.xml", "run.pxml", "structure.psxml"});
  return is_accepted([&] {
    const auto no_capture = [](const std::filesystem::path&) -> metrics::LineProfile { fail("no capture"); };
    const metrics::MetricView view = metrics::load_view(directory / "config.xml", no_capture, ignore_warning);
    metrics::text_summary(view, 30);
    StringSink out;
    metrics::write_metrics_csv(view, out);
    metrics::write_experiment_xml(view, out);
    metrics::write_tree_page(view, out, ignore_warning);
  });
}

}  // namespace hccl_diag::test
