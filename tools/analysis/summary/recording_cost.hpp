// What a recording cost its job, by its own measurement.
#pragma once

#include <string>

#include "io/output/json_writer.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// A sentence with its line break, or nothing if no rank states a cost.
std::string describe_recording_cost(const Job& job);

/// The member "recording_cost".
void write_recording_cost(JsonWriter& json, const Job& job);

}  // namespace hccl_diag::collectives
