#pragma once

#include "pipeline/costs/rates.hpp"

namespace hccl_diag::pipeline {

/// The built-in model: a start-up time, a streaming rate and a peak for each route and family of instructions.
std::shared_ptr<const Rates> fitted_rates();

}  // namespace hccl_diag::pipeline
