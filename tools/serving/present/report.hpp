// What a user sees of the analysis: the summary, the charts and pictures, and the report page that holds them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/charts/chart.hpp"
#include "io/output/sink.hpp"
#include "io/output/table.hpp"
#include "serving/analysis/analysis.hpp"
#include "serving/analysis/experts.hpp"
#include "serving/model/time_zone.hpp"

namespace hccl_diag::serving {

// The summary in words and tables, for the terminal and the report, and as JSON.

/// What requests experienced, and the throughput.
Table latency_table(const Summary& summary);

/// How long scheduling and forward passes took.
Table span_table(const Summary& summary);

/// A row for each of the slowest requests, and a column for each stage that any of them was in.
Table slowest_request_table(const Analysis& analysis, const Summary& summary, std::size_t count);

/// A row for each request that never finished, the oldest first.
Table unfinished_request_table(const Analysis& analysis, std::size_t count);

/// Returns a sentence for each thing that qualifies the figures.
std::vector<std::string> caveats(const Analysis& analysis, const Summary& summary);

void write_summary_text(const Analysis& analysis, const Summary& summary, Sink& out);
void write_summary_json(const Analysis& analysis, const Summary& summary, Sink& out);

/// Curves over the time of the recording. Those without data are left out.
struct ServiceCharts {
  std::vector<chart::Lines> latency;
  std::vector<chart::Lines> speed;
  std::vector<chart::Lines> scheduler;
};

/// The recording must have events.
ServiceCharts service_charts(const Analysis& analysis, const Summary& summary);

/// A bar for each of the slowest requests, divided into its stages.
chart::Timeline slowest_request_chart(const Analysis& analysis, const Summary& summary);

struct Picture {
  std::string name;  ///< Without ".png". It may hold any text from the input.
  chart::Chart chart;
  chart::Size size;
};

/// The pictures of a mixture-of-experts model for which there is data.
std::vector<Picture> moe_pictures(const std::vector<RankCompute>& compute, const std::vector<RankExchange>& exchange,
                                  const std::vector<ExpertLoad>& loads, const TimeZone& zone);

/// Returns the content of report.html. `skipped` has a line for each input that could not be read.
std::string report_page(const Analysis& analysis, const Summary& summary, const std::vector<Picture>& pictures,
                        const std::vector<std::string>& skipped, const TimeZone& zone);

}  // namespace hccl_diag::serving
