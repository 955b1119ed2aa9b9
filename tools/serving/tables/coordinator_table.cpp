#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "io/output/utf8.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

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
