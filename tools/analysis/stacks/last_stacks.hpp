// Where each rank's Python is when the data ends.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/output/json_writer.hpp"
#include "io/output/table.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Ranks whose last stacks are equal, or are unread for one reason.
struct StackGroup {
  std::vector<Rank> ranks;
  bool is_blamed = false;
  LastStack kind = LastStack::current;
  Stack stack;
  std::string problem;  ///< If it is unread, what to install or allow.
};

/// Blamed ranks have groups of their own, which come first. Then come the smallest, as the odd ones matter most.
std::vector<StackGroup> group_last_stacks(const Job& job, std::span<const Rank> blamed);

/// A paragraph for each of the first groups. Empty if there are none.
std::string stack_groups_text(std::span<const StackGroup> groups);
Table stack_group_table(std::span<const StackGroup> groups);
/// The member "stacks".
void write_stack_groups(JsonWriter& json, std::span<const StackGroup> groups);

}  // namespace hccl_diag::collectives
