#pragma once

#include <string>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// Returns each request's finished waits, indexed by its id. Time in any queue but the running one is a wait.
std::vector<std::vector<Interval>> find_waits(const Recording& recording);

struct QueueLength {
  const Event* event = nullptr;
  std::string queue;  ///< In upper case.
  double length = 0;
};

/// Every known length of a scheduler's queues, in start order, in whichever way the framework recorded them.
std::vector<QueueLength> find_queue_lengths(const Recording& recording);

}  // namespace hccl_diag::serving
