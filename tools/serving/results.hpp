#pragma once

#include <string>
#include <vector>

#include "serving/analysis/analysis.hpp"
#include "serving/parse.hpp"
#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

/// Everything that the files in the output directory are made from.
struct Results {
  const Inputs& inputs;
  const std::vector<OperatorFile>& operator_files;
  const std::vector<CapturedRank>& capture;
  const Analysis& analysis;
  const Summary& summary;
  const std::vector<std::string>& skipped;  ///< What `InputWarnings::skipped` has been told so far.
};

// Both functions replace older files of the same names, but only once all new files are complete. They return the
// names that they wrote.

std::vector<std::string> write_results(const Results& results, const ParseOptions& options,
                                       const InputWarnings& warnings);
std::vector<std::string> write_span_results(const Recording& recording, const ParseOptions& options,
                                            const InputWarnings& warnings);

}  // namespace hccl_diag::serving
