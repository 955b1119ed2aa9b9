#include "formats/ascend/files/write_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/ascend/files/json_keys.hpp"
#include "io/output/csv_writer.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::ascend {
namespace {

/// Most of a file is this.
constexpr std::string_view unused_transport =
    R"x({"Transit Size(MB)":0,"Transit Time(ms)":0,"Bandwidth(GB/s)":0,"Large Packet Ratio":0,"Size Distribution":{}})x";

template <class Write>
void write_json_object(const std::filesystem::path& path, const Write& write_members) {
  OutputFile file(path);
  JsonWriter json(file);
  write_members(json.begin_object());
  json.end_object();
  file.commit();
}

/// Writes {STEP: {"p2p": {...}, "collective": {...}}}. `write_section` gets the items of one step and type.
template <class Item, class Write>
void write_by_step(const std::filesystem::path& path, const std::vector<Item>& items, const Write& write_section) {
  std::map<std::string_view, std::map<bool, std::vector<const Item*>>> steps;
  for (const Item& item : items) steps[item.key.step][item.key.p2p].push_back(&item);
  write_json_object(path, [&](JsonWriter& json) {
    for (auto& [step, sections] : steps) {
      json.begin_object(step);
      for (const bool p2p : {true, false}) {
        write_section(json.begin_object(p2p ? "p2p" : "collective"), sections[p2p]);
        json.end_object();
      }
      json.end_object();
    }
  });
}

void write_matrix_section(JsonWriter& json, const std::vector<const Link*>& links) {
  std::map<std::string, std::vector<const Link*>> by_key;
  for (const Link* link : links) by_key[link->key.text()].push_back(link);
  for (const auto& [key, entries] : by_key) {
    json.begin_object(key);
    for (const Link* link : entries) write_link(json, *link);
    json.end_object();
  }
}

std::string group_info_json(const RankFacts& facts) {
  StringSink out;
  JsonWriter json(out);
  json.begin_object();
  for (const ParallelGroup& group : facts.groups) {
    json.begin_object(group.label).member("group_name", group.role).member("group_rank", group.position);
    json.member("global_ranks", group.members).end_object();
  }
  json.end_object();
  return out.take();
}

void write_step_table(const std::filesystem::path& path, const StepTable& table) {
  OutputFile file(path);
  CsvWriter csv(file);
  csv.cell("Step").cells(table.columns).end_row();
  for (const StepTable::Row& row : table.rows) csv.cell(row.step).cells(row.values).end_row();
  file.commit();
}

}  // namespace

void write_times(JsonWriter& json, const OpTimes& times) {
  json.begin_object(keys::times);
  for (const keys::TimeField& field : keys::time_fields) {
    if (!std::isnan(times.*field.member)) json.member(field.key, times.*field.member);
  }
  json.end_object();
}

void write_traffic(JsonWriter& json, const Traffic& traffic, std::span<const Packets> packets) {
  json.begin_object(traffic.transport);
  json.member(keys::megabytes, traffic.megabytes)
      .member(keys::ms, traffic.ms)
      .member(keys::bandwidth, traffic.bandwidth);
  if (!std::isnan(traffic.large_packet_ratio)) json.member(keys::large_packet_ratio, traffic.large_packet_ratio);
  json.begin_object(keys::packets);
  for (const Packets& size : packets) {
    json.begin_array(number_text(size.megabytes)).value(std::llrint(size.count)).value(size.ms).end_array();
  }
  json.end_object().end_object();
}

void write_op(JsonWriter& json, const Op& op, const Profile& profile) {
  write_times(json.begin_object(), op.times);
  json.begin_object(keys::traffic);
  const std::span<const Traffic> used = op.traffic.of(profile.traffic);
  for (const std::string_view transport : profile.transports) {
    const auto traffic =
        std::find_if(used.begin(), used.end(), [&](const Traffic& each) { return each.transport == transport; });
    if (traffic == used.end()) {
      json.key(transport).raw(unused_transport);
    } else {
      write_traffic(json, *traffic, traffic->packets.of(profile.packets));
    }
  }
  json.end_object().end_object();
}

void write_link(JsonWriter& json, const Link& link) {
  json.begin_object(fmt::format("{}-{}", link.source, link.target));
  json.member(keys::transport, link.transport).member(keys::ms, link.ms).member(keys::megabytes, link.megabytes);
  json.member(keys::op_name, link.op_name).member(keys::bandwidth, rounded_ratio(link.megabytes, link.ms));
  json.end_object();
}

void write_profile(const Profile& profile, const std::filesystem::path& parent, std::string_view remarks) {
  const RankFacts& facts = profile.facts;
  const std::filesystem::path folder = parent / fmt::format("rank{}_ascend_pt", facts.rank);
  write_export_note(folder, facts.rank, facts.time_source, remarks);
  const std::string groups = group_info_json(facts);
  write_json_object(folder / fmt::format("profiler_info_{}.json", facts.rank),
                    [&](JsonWriter& json) { json.member("rank_id", facts.rank); });
  write_json_object(folder / "profiler_metadata.json",
                    [&](JsonWriter& json) { json.key("parallel_group_info").raw(groups); });

  const std::filesystem::path output = folder / "ASCEND_PROFILER_OUTPUT";
  write_by_step(output / "communication.json", profile.ops, [&](JsonWriter& json, const std::vector<const Op*>& ops) {
    for (const Op* op : ops) write_op(json.key(op->key.text()), *op, profile);
  });
  write_by_step(output / "communication_matrix.json", profile.links, write_matrix_section);
  write_step_table(output / "step_trace_time.csv", facts.steps);
  write_analysis_db(profile, output / "analysis.db");
  write_profiler_db(profile, groups, output / fmt::format("ascend_pytorch_profiler_{}.db", facts.rank));
}

}  // namespace hccl_diag::ascend
