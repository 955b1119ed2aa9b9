#pragma once

#include <string>
#include <vector>

#include "serving/analysis/analysis.hpp"
#include "serving/analysis/moe_operators.hpp"
#include "serving/tables/table_writer.hpp"

// Each table has the columns of ms_service_profiler.parse in their order, then those that only its manual lists.

namespace hccl_diag::serving {

void write_request_table(const Analysis& analysis, const TableOutput& output);

/// Writes the table batch, and spec_decode if the server used speculative decoding.
void write_batch_tables(const Analysis& analysis, const TableOutput& output);

/// Writes batch_exec and batch_req, which join on batch_id.
void write_batch_membership_tables(const Analysis& analysis, const TableOutput& output);

void write_kv_cache_table(const Analysis& analysis, const TableOutput& output);

/// Writes pd_split_kvcache and pd_split_communication.
void write_disaggregation_tables(const Analysis& analysis, const TableOutput& output);

/// Writes the tables forward and data_link.
void write_forward_tables(const Analysis& analysis, const TableOutput& output);

void write_coordinator_table(const Analysis& analysis, const TableOutput& output);

/// Writes request_status, whose CSV file and database table have different columns.
void write_queue_tables(const Analysis& analysis, const TableOutput& output);

/// Writes first_token_latency, req_latency, prefill_gen_speed and decode_gen_speed.
void write_latency_tables(const Analysis& analysis, const TableOutput& output);

/// Writes ep_balance and moe_analysis.
void write_moe_tables(const std::vector<RankCompute>& compute, const std::vector<RankExchange>& exchange,
                      const TableOutput& output);

/// Writes a table for each span name. Warns of a name that no event has, unless it is one of the usual ones.
void write_span_tables(const Recording& recording, const std::vector<std::string>& further_names,
                       const TableOutput& output);

}  // namespace hccl_diag::serving
