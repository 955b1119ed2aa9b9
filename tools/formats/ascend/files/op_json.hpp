#pragma once

#include <span>
#include <string_view>

#include "formats/ascend/files/profile.hpp"
#include "io/output/json_writer.hpp"

// Writes the values of communication.json and communication_matrix.json, which the cluster files repeat.

namespace hccl_diag::ascend {

void write_times(JsonWriter& json, const OpTimes& times);

/// Writes one member of the bandwidth block. An absent ratio of large packets is left out.
void write_traffic(JsonWriter& json, const Traffic& traffic, std::span<const Packets> packets);

/// Writes the JSON object that describes an op.
void write_op(JsonWriter& json, const Op& op, const Profile& profile);

/// Writes the member "SOURCE-TARGET" of the link matrix.
void write_link(JsonWriter& json, const Link& link);

}  // namespace hccl_diag::ascend
