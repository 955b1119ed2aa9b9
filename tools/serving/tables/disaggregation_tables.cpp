#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "io/output/utf8.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

void write_pull_table(const Recording& recording, const TableOutput& output) {
  using enum ColumnType;
  TableWriter table(output, "pd_split_kvcache",
                    {{"domain"},
                     {"rank", integer},
                     {"rid"},
                     {"block_tables"},
                     {"batch_seq_len"},
                     {"during_time(ms)", real, "during_time"},
                     {"start_time", text, "start_datetime"},
                     {"end_time", text, "end_datetime"},
                     {"seq_len"},
                     {"start_datetime(ms)"},
                     {"end_datetime(ms)"},
                     {"start_time(ms)", real},
                     {"end_time(ms)", real}});
  std::array<std::string, 3> storage;
  for (const Event& event : recording.events) {
    if (event.name != "PullKVCache") continue;
    const DateTime start = output.zone.at(event.wall_time.start);
    const DateTime end = output.zone.at(event.wall_time.end);
    const Field lengths = attribute_field(event.find("batch_seq_len"), storage[0]);
    table.add({event.domain, attribute_field(event.find("rank"), storage[1]),
               optional_text_field(recording.key_of(event)), attribute_field(event.find("block_tables"), storage[2]),
               lengths, event.duration() / 1000, start.to_milliseconds(), end.to_milliseconds(), lengths,
               start.to_milliseconds(), end.to_milliseconds(), event.start / 1000, event.end / 1000});
  }
  table.finish({{"pd_split_pull_kvcache", "Each transfer of a KV cache to a decode node",
                 "每次向 Decode 节点传输 KV Cache 的记录"}});
}

struct Milestone {
  std::string_view event_name;
  std::string_view column;
};

constexpr std::array<Milestone, 5> hand_over_milestones = {{{"receiveReq", "http_req_time"},
                                                            {"sendReqToD", "send_request_time"},
                                                            {"sendReqToDSucc", "send_request_succ_time"},
                                                            {"prefillRes", "prefill_res_time"},
                                                            {"decodeRes", "request_end_time"}}};

void write_hand_over_table(const Recording& recording, const TableOutput& output) {
  std::map<std::string, std::array<std::optional<DateTime>, hand_over_milestones.size()>> times_by_key;
  for (const Event& event : recording.events) {
    if ((event.domain != "Communication" && event.domain != "PDSplit") || event.entries.empty()) continue;
    auto& times = times_by_key[recording.key_of(event)];
    for (std::size_t index = 0; index < times.size(); ++index) {
      if (event.name == hand_over_milestones[index].event_name) times[index] = output.zone.at(event.wall_time.start);
    }
  }

  std::vector<Column> columns = {{"rid"}};
  for (const Milestone& milestone : hand_over_milestones) {
    columns.push_back({std::string(milestone.column) + "(ms)", ColumnType::text, milestone.column});
  }
  TableWriter table(output, "pd_split_communication", std::move(columns));
  for (const auto& [key, times] : times_by_key) {
    std::vector<Field> row = {key};
    for (const std::optional<DateTime>& time : times) row.emplace_back(time ? time->to_milliseconds() : "0");
    table.add(row);
  }
  table.finish({{"pd_communication_info", "When each request passed from prefill to decode",
                 "每个请求从 Prefill 节点转到 Decode 节点的各个时刻"}});
}

constexpr double bucket_microseconds = 5e6;
/// A longer gap between events is taken for a pause between two recordings, or for a wrong clock.
constexpr std::int64_t longest_filled_gap = 24 * 3600 / 5;
constexpr std::size_t most_curve_nodes = 1000;

/// A node's address, and whether it does prefill or decode.
using Node = std::pair<std::string_view, std::string_view>;

struct NodeTraffic {
  std::int64_t added = 0;
  std::int64_t ended = 0;
};

using TrafficByBucket = std::map<std::int64_t, std::map<Node, NodeTraffic>>;

TrafficByBucket count_traffic(const Recording& recording) {
  struct Route {
    const Event* dispatch = nullptr;
    bool prefilled = false;
    bool finished = false;
  };
  std::vector<Route> routes(recording.requests.size());
  TrafficByBucket buckets;
  for (const Event& event : recording.events) {
    const std::optional<RequestId> request = event.sole_request();
    if (event.domain != "Coordinator" || !request) continue;
    Route& route = routes[*request];
    const auto count = [&](std::string_view address_key, std::string_view type, std::int64_t NodeTraffic::*counter) {
      const std::string_view address = route.dispatch->text(address_key);
      const std::int64_t bucket = saturated_integer(std::floor(event.wall_time.start / bucket_microseconds));
      if (!address.empty()) ++(buckets[bucket][{address, type}].*counter);
    };
    if (route.dispatch == nullptr) {
      if (event.name != "RequestDispatch") continue;
      route.dispatch = &event;
      count("PrefillAddress", "prefill", &NodeTraffic::added);
    } else if (event.name == "GenerateToken" && event.text("Phase") == "prefill") {
      if (std::exchange(route.prefilled, true)) continue;
      count("PrefillAddress", "prefill", &NodeTraffic::ended);
      count("DecodeAddress", "decode", &NodeTraffic::added);
    } else if (event.name == "ReqFinish" && !std::exchange(route.finished, true)) {
      count("DecodeAddress", "decode", &NodeTraffic::ended);
    }
  }
  return buckets;
}

std::string sql_literal(std::string_view text) {
  std::string literal = "'";
  for (const char c : valid_utf8(text)) literal.append(c == '\'' ? 2 : 1, c);
  return literal + '\'';
}

std::string coordinator_curve_sql(const std::map<Node, std::int64_t>& nodes) {
  std::set<std::string> labels;
  for (const auto& [node, running] : nodes) {
    if (labels.size() < most_curve_nodes) labels.insert(valid_utf8(fmt::format("{} {}", node.second, node.first)));
  }
  std::string sql = "SELECT time";
  for (const std::string& label : labels) {
    sql += fmt::format(", SUM(CASE node_type || ' ' || address WHEN {} THEN add_count ELSE 0 END) AS {}",
                       sql_literal(label), sqlite::quote_name(label));
  }
  return sql + " FROM coordinator GROUP BY time ORDER BY time";
}

}  // namespace

void write_disaggregation_tables(const Analysis& analysis, const TableOutput& output) {
  write_pull_table(analysis.recording, output);
  write_hand_over_table(analysis.recording, output);
}

void write_coordinator_table(const Analysis& analysis, const TableOutput& output) {
  const TrafficByBucket buckets = count_traffic(analysis.recording);
  std::map<Node, std::int64_t> running_on;
  for (const auto& [bucket, nodes] : buckets) {
    for (const auto& [node, traffic] : nodes) running_on[node] = 0;
  }

  using enum ColumnType;
  TableWriter table(output, "coordinator",
                    {{"time"},
                     {"address"},
                     {"node_type"},
                     {"add_count", integer},
                     {"end_count", integer},
                     {"running_count", integer}});
  const auto add_bucket = [&](std::int64_t bucket, const std::map<Node, NodeTraffic>& busy_nodes) {
    const DateTime time = output.zone.at(static_cast<double>(bucket) * bucket_microseconds);
    for (auto& [node, running] : running_on) {
      const auto busy = busy_nodes.find(node);
      const NodeTraffic traffic = busy == busy_nodes.end() ? NodeTraffic{} : busy->second;
      running = std::max<std::int64_t>(0, running + traffic.added - traffic.ended);
      table.add({time.to_seconds(), node.first, node.second, traffic.added, traffic.ended, running});
    }
  };
  for (auto bucket = buckets.begin(); bucket != buckets.end(); ++bucket) {
    add_bucket(bucket->first, bucket->second);
    const auto next = std::next(bucket);
    if (next == buckets.end() || next->first - bucket->first > longest_filled_gap) continue;
    for (std::int64_t idle = bucket->first + 1; idle < next->first; ++idle) add_bucket(idle, {});
  }
  table.finish(
      {{"coordinator_info", "Requests that began and ended on each node, per 5 s", "各节点每 5 秒新增与结束的请求数"},
       {.name = "Coordinator_curve", .select = coordinator_curve_sql(running_on)}});
}

}  // namespace hccl_diag::serving
