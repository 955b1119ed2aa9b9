#include <algorithm>
#include <cmath>
#include <limits>

#include "serving/tables/fields.hpp"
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

}  // namespace hccl_diag::serving
