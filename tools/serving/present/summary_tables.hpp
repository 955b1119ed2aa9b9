#pragma once

#include <string>
#include <vector>

#include "io/output/sink.hpp"
#include "io/output/table.hpp"
#include "serving/analysis/summary.hpp"

// The summary in words and tables, for the terminal and the report, and as JSON.

namespace hccl_diag::serving {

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

}  // namespace hccl_diag::serving
