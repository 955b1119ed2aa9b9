#include "metrics/views/metrics_csv.hpp"

#include "io/output/csv_writer.hpp"
#include "metrics/views/value_text.hpp"

namespace hccl_diag::metrics {

void write_metrics_csv(const MetricView& view, Sink& out) {
  const std::vector<Metric>& metrics = view.config().metrics;
  const std::vector<std::size_t> displayed = view.config().displayed_metrics();
  CsvWriter csv(out);
  csv.cell("depth").cell("scope");
  for (const std::size_t metric : displayed) {
    csv.cell(metrics[metric].heading);
    if (metrics[metric].percent) csv.cell(metrics[metric].heading + " %");
  }
  csv.end_row();

  for (const MetricView::Row& row : view.rows()) {
    csv.cell(row.depth).cell(view.label(row));
    for (const std::size_t metric : displayed) {
      csv.cell(view.values(row)[metric], write_rounded);
      if (metrics[metric].percent) csv.cell(view.percent(row, metric), write_percent);
    }
    csv.end_row();
  }
}

}  // namespace hccl_diag::metrics
