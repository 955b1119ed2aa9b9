#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "pipeline/costs/cost_model.hpp"
#include "pipeline/program/program.hpp"
#include "pipeline/program/vector_instructions.hpp"

namespace hccl_diag::pipeline {

struct LoadOptions {
  std::int64_t repeat = 1;
  std::int64_t sets_tag = no_tag;
  std::int64_t expects_tag = no_tag;
};

/// Checks each call of a program, fixes its size and cost, and appends it to the current core. A call that fails
/// records nothing and changes no tensor.
class Recorder {
 public:
  explicit Recorder(CostModel costs) : costs_(std::move(costs)) {}

  /// The share of L2 accesses that hit, for what is recorded from now on.
  void set_cache_hit_ratio(double ratio);

  void declare_core(std::string_view name);
  /// Cores may nest: leaving one returns to the core that it was entered from.
  void enter_core(std::string_view name);
  void leave_core();

  void load(const TensorPtr& destination, const TensorPtr& source, const LoadOptions& options, const Site* site);
  void compute(const VectorCall& call, const Site* site);
  /// Returns the product, a new tensor in L0C.
  TensorPtr mmad(const TensorPtr& x, const TensorPtr& y, const TensorPtr& b, bool b_is_valid, const Site* site);

  /// Pipes are spelt "PIPE-V", or both with a core: "aiv0_PIPE-V".
  void set_flag(std::string_view from, std::string_view to, std::int64_t id, const Site* site);
  void wait_flag(std::string_view from, std::string_view to, std::int64_t id, const Site* site);

  const CostModel& costs() const { return costs_; }

  /// Ends the recording.
  Program finish() && { return std::move(program_); }

 private:
  double transfer_rate(const Route& route, bool converts, std::int64_t bytes, std::int64_t repeat) const;
  Flag parse_flag(std::string_view from, std::string_view to, std::int64_t id);
  void append_flag(const Instruction& instruction);

  CostModel costs_;
  Program program_;
  Index core_ = unnamed_core;
  std::vector<Index> outer_cores_;
  double cache_hit_ratio_ = 0;
};

}  // namespace hccl_diag::pipeline
