// Decides whose excess is a fault, and not the noise that every rank has.
#pragma once

#include <vector>

#include "analysis/slow/excess.hpp"
#include "analysis/slow/findings.hpp"
#include "analysis/slow/significance.hpp"

namespace hccl_diag::collectives {

struct Outliers {
  std::vector<Straggler> slow;    ///< The largest excess first. They have no cost or cause yet.
  std::vector<std::size_t> fast;  ///< Indices into `Job::ranks`, of those that have significantly less to do.
};

/// `times` is parallel to `Job::ranks`.
Outliers find_outliers(const Job& job, const Peers& peers, const Comparison& comparison, TakenAt basis,
                       std::span<const RankTimes> times);

const Precision& precision_of(TakenAt basis, Where where);

/// The sum of the known entries.
double known_sum(std::span<const float> values);

}  // namespace hccl_diag::collectives
