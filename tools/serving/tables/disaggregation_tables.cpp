#include <algorithm>
#include <array>
#include <map>

#include "serving/tables/fields.hpp"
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

}  // namespace

void write_disaggregation_tables(const Analysis& analysis, const TableOutput& output) {
  write_pull_table(analysis.recording, output);
  write_hand_over_table(analysis.recording, output);
}

}  // namespace hccl_diag::serving
