// A stage of a pipeline idles now and then, so a slow one makes up part of its delay by idling less.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/slow/work.hpp"

namespace hccl_diag::collectives {

/// For each of `Job::ranks`, a number that it shares with all that communicators with messages link it to.
std::vector<std::size_t> number_pipelines(const Job& job);

/// The nanoseconds by which the rank waited less for messages than its peers in other pipelines; 0 if it has none.
double slack_used(const Work& work, const Rounds& rounds, const PeerGroup& group, std::size_t place);

}  // namespace hccl_diag::collectives
