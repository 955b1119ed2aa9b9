#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

std::optional<double> arrival_millisecond(const Request& request) {
  return request.arrival == nullptr ? std::nullopt : std::optional(std::floor(request.arrival->start / 1000));
}

std::optional<double> execution_milliseconds(const Request& request) {
  const std::optional<double> arrival = arrival_millisecond(request);
  return arrival && request.last_output ? std::optional(std::floor(*request.last_output / 1000) - *arrival)
                                        : std::nullopt;
}

std::vector<const Request*> requests_by_arrival(const Analysis& analysis) {
  std::vector<const Request*> requests;
  for (const Request& request : analysis.requests) {
    if (request.has_own_events) requests.push_back(&request);
  }
  std::ranges::sort(requests, {}, [&](const Request* request) {
    return std::pair<double, std::string_view>(
        arrival_millisecond(*request).value_or(std::numeric_limits<double>::infinity()),
        analysis.recording.requests[request->id].text);
  });
  return requests;
}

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

void write_request_table(const Analysis& analysis, const TableOutput& output) {
  const std::vector<const Request*> requests = requests_by_arrival(analysis);
  // If the domain Request was not recorded, the table would hold only ids, so it is not written.
  if (std::ranges::none_of(requests, [](const Request* request) {
        return request->prompt_tokens > 0 || request->reply_tokens > 0 || execution_milliseconds(*request) > 0;
      })) {
    return;
  }

  using enum ColumnType;
  TableWriter table(output, "request",
                    {{"http_rid"},
                     {"start_datetime"},
                     {"recv_token_size", integer},
                     {"reply_token_size", integer},
                     {"execution_time(ms)", real, "execution_time"},
                     {"queue_wait_time(ms)", real, "queue_wait_time"},
                     {"first_token_latency(ms)", real, "first_token_latency"},
                     {.header = "cache_hit_rate", .type = real, .null_in_csv = "N/A"},
                     {"start_time(ms)", real}});
  std::string hit_rate;
  for (const Request* request : requests) {
    const Event* arrival = request->arrival;
    const std::optional<double> wait = request->total_wait();
    const std::optional<Interval>& first_token = request->until_first_token;
    table.add({analysis.recording.requests[request->id].text,
               arrival != nullptr ? output.zone.at(arrival->wall_time.start).to_microseconds() : Field(),
               count_field(request->prompt_tokens), count_field(request->reply_tokens),
               execution_milliseconds(*request), wait ? *wait / 1000 : Field(),
               first_token ? first_token->duration() / 1000 : Field(),
               attribute_field(request->cache_hit_rate, hit_rate), arrival_millisecond(*request)});
  }
  table.finish({{"request_data", "Size, latency and cache hits of each request", "每个请求的长度、时延与缓存命中率"}});
}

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
