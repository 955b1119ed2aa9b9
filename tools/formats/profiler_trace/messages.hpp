// Pairs a group's sends and receives by their two ranks and their order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/profiler_trace/rank_trace.hpp"

namespace hccl_diag::collectives::profiler_trace {

/// One rank's messages in one group.
struct MessageSequence {
  Rank position = 0;  ///< The rank's number within the group.
  std::vector<const TracedCall*> calls;
  std::vector<Rank> peers;                  ///< Parallel to `calls`, as `Shape::peer`.
  std::vector<std::uint32_t> pair_numbers;  ///< Parallel to `calls`, as `Call::pair_number`.
};

/// Sets the peers and pair numbers. Where two ranks disagree on the number or the sizes of the messages from one to
/// the other, those stay unpaired. Returns what is lacking, for `describe_message_lacks`.
std::uint32_t pair_messages(std::span<MessageSequence* const> ranks, std::span<const Rank> members);

/// Takes the results of several calls, joined with `|`.
void describe_message_lacks(std::uint32_t lacks, std::vector<std::string>& notes);

}  // namespace hccl_diag::collectives::profiler_trace
