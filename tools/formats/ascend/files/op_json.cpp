#include "formats/ascend/files/op_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/ascend/files/json_keys.hpp"

namespace hccl_diag::ascend {
namespace {

/// Most of a file is this.
constexpr std::string_view unused_transport =
    R"x({"Transit Size(MB)":0,"Transit Time(ms)":0,"Bandwidth(GB/s)":0,"Large Packet Ratio":0,"Size Distribution":{}})x";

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

}  // namespace hccl_diag::ascend
