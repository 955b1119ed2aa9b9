#pragma once

#include <string>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// For each request, by id, its finished stays in the queues where it waits: every queue but the running one.
std::vector<std::vector<Interval>> find_waits(const Recording& recording);

struct QueueLength {
  const Event* event = nullptr;
  std::string queue;  ///< In upper case.
  double length = 0;
};

/// Every known length of a scheduler's queues, in start order, in whichever way the framework recorded them.
std::vector<QueueLength> find_queue_lengths(const Recording& recording);

}  // namespace hccl_diag::serving
