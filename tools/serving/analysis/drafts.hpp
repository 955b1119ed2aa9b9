#pragma once

#include <optional>
#include <vector>

#include "serving/analysis/batches.hpp"

namespace hccl_diag::serving {

/// One run of the draft model in speculative decoding.
struct Draft {
  struct Outcome {
    double drafted = 0;
    std::optional<double> accepted;  ///< Empty if the recording ends before the tokens are verified.
  };

  const BatchEvent* batch = nullptr;
  const BatchEvent* previous_run = nullptr;  ///< The latest `modelExec` of its file that had ended by its start.
  std::vector<Outcome> outcomes;             ///< One per entry.

  std::optional<double> accepted_ratio() const;

  /// Element p is the share of requests that kept their p-th drafted token, among those that drafted one.
  std::vector<double> accepted_ratio_by_position() const;
};

/// Returns the drafts in the order of their start.
std::vector<Draft> find_drafts(const Recording& recording, const Batches& batches);

}  // namespace hccl_diag::serving
