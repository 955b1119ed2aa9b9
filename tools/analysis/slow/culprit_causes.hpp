#pragma once

#include <string>
#include <vector>

#include "analysis/slow/slow.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::collectives {

/// One for each culprit. Only the 64 worst are examined.
std::vector<Diagnosis> diagnose_culprits(const Job& job, const SlowAnalysis& slow, const Splits& splits,
                                         const std::vector<PeerGroup>& groups);

/// Sentences on the worst culprits, and on the rest by their causes.
std::vector<std::string> describe_causes(const SlowAnalysis& slow, const Job& job);

/// Writes the members "cause" and "extra".
void write_cause(JsonWriter& json, const Diagnosis& diagnosis);

}  // namespace hccl_diag::collectives
