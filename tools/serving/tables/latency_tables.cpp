#include <fmt/format.h>

#include <cmath>

#include "serving/tables/fields.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

constexpr double table_window_microseconds = 100'000;

std::vector<Column> timestamp_and_reals(std::initializer_list<const char*> headers) {
  std::vector<Column> columns = {{"timestamp"}};
  for (const char* header : headers) columns.push_back({header, ColumnType::real});
  return columns;
}

std::string curve_sql(std::string_view table, std::string_view columns) {
  return fmt::format("SELECT {} AS time, {} FROM {} ORDER BY 1", chart_time_sql("timestamp"), columns, table);
}

/// The mean and the percentiles, divided by `divisor` into `unit`.
std::string scaled_columns_sql(int divisor, std::string_view unit) {
  std::string sql;
  for (const char* column : {"avg", "p99", "p90", "p50"}) {
    sql += fmt::format(R"sql({0}ROUND("{1}" / {2}.0, 4) AS "{1}({3})")sql", sql.empty() ? "" : ", ", column, divisor,
                       unit);
  }
  return sql;
}

void write_windows(const std::vector<Sample>& samples, const char* name, const char* fourth_header,
                   double Distribution::*fourth, const View& view, const TableOutput& output) {
  TableWriter table(output, name, timestamp_and_reals({"p50", "p90", "p99", fourth_header, "p50_alltime"}));
  const double median = describe_samples(samples).p50;
  for (const auto& [time, values] : windowed_curve(samples, table_window_microseconds)) {
    table.add({output.zone.at(std::nearbyint(time)).to_microseconds(), values.p50, values.p90, values.p99,
               values.*fourth, median});
  }
  table.finish({view});
}

void write_speeds(const std::vector<Sample>& samples, const char* name, View view, const TableOutput& output) {
  view.select = curve_sql(name, scaled_columns_sql(1, "tokens/s"));
  write_windows(samples, name, "avg", &Distribution::mean, view, output);
}

void write_lifetimes(const std::vector<Sample>& samples, const TableOutput& output) {
  TableWriter table(output, "req_latency", timestamp_and_reals({"avg", "p99", "p90", "p50", "p50_alltime"}));
  const double median = describe_samples(samples).p50;
  for (const auto& [time, values] : cumulative_curve(samples)) {
    table.add({output.zone.at(std::nearbyint(time)).to_microseconds(), round_like_numpy(values.mean, 2),
               round_like_numpy(values.p99, 2), round_like_numpy(values.p90, 2), round_like_numpy(values.p50, 2),
               median});
  }
  table.finish({{"Request_Latency_curve", "End-to-end latency of all requests finished so far",
                 "截至各时刻已完成请求的端到端时延", curve_sql("req_latency", scaled_columns_sql(1000, "ms"))}});
}

}  // namespace

void write_latency_tables(const Analysis& analysis, const TableOutput& output) {
  if (output.database == nullptr) return;
  const TableOutput database = output.database_only();
  write_windows(first_token_samples(analysis.requests), "first_token_latency", "min_value", &Distribution::min,
                {"First_Token_Latency_curve", "Time to first token, per 100 ms", "每 100 毫秒内的首 token 时延",
                 curve_sql("first_token_latency",
                           R"sql(p99 AS "p99(ms)", p90 AS "p90(ms)", p50 AS "p50(ms)", min_value AS "min(ms)")sql")},
                database);
  write_lifetimes(lifetime_samples(analysis.requests), database);
  write_speeds(analysis.prefill_speeds, "prefill_gen_speed",
               {"Prefill_Generate_Speed_Latency_curve", "Prefill speed, per 100 ms", "每 100 毫秒内的 Prefill 速度"},
               database);
  write_speeds(analysis.decode_speeds, "decode_gen_speed",
               {"Decode_Generate_Speed_Latency_curve", "Decode speed, per 100 ms", "每 100 毫秒内的 Decode 速度"},
               database);
}

}  // namespace hccl_diag::serving
