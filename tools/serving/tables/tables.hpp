#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/analysis.hpp"
#include "serving/analysis/experts.hpp"
#include "serving/analysis/scheduler_state.hpp"
#include "serving/tables/table_writer.hpp"

namespace hccl_diag::serving {

// Each table has the columns of ms_service_profiler.parse in their order, then those that only its manual lists.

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

// Helpers for the columns and fields that several tables share.

/// Returns an integer field if the number is whole, and otherwise a real one.
Field count_field(std::optional<double> number);

/// Returns a null field for empty text.
Field optional_text_field(std::string_view text);

/// A number or text as it is; a list or object in Python's notation, which goes into `storage`.
Field attribute_field(const Value* value, std::string& storage);

/// Rewrites compact JSON as Python prints it: [{'rid': 'a', 'done': True}].
void append_python_notation(std::string_view json, std::string& out);

/// Returns the KV cache's columns, in the order in which `kv_fields` gives their values.
std::vector<Column> kv_columns();
std::array<Field, 6> kv_fields(const KvState& state);

/// Makes text from the input safe as the name of one file in a directory.
std::string as_file_name(std::string_view name);

/// SQL for a column of `DateTime` text with a point before its fraction, as charts need it.
std::string chart_time_sql(std::string_view column);

template <class T, class Range>
void append_all(std::vector<T>& to, const Range& more) {
  to.insert(to.end(), more.begin(), more.end());
}

template <class T>
void append_all(std::vector<T>& to, std::initializer_list<T> more) {
  to.insert(to.end(), more);
}

}  // namespace hccl_diag::serving
