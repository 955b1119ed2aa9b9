#pragma once

#include <string>
#include <vector>

#include "serving/analysis/summary.hpp"
#include "serving/parse.hpp"
#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

/// All that the output directory is made from.
struct Findings {
  const Inputs& inputs;
  const std::vector<OperatorFile>& operator_files;
  const std::vector<CapturedRank>& capture;
  const Analysis& analysis;
  const Summary& summary;
  const std::vector<std::string>& skipped;  ///< What `Complaints::skipped` has been told so far.
};

// Both replace older files by name, and only once all are complete. They return the names that they wrote.

std::vector<std::string> write_results(const Findings& findings, const ParseOptions& options,
                                       const Complaints& complaints);
std::vector<std::string> write_span_results(const Recording& recording, const ParseOptions& options,
                                            const Complaints& complaints);

}  // namespace hccl_diag::serving
