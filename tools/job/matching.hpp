// Finds the calls of different ranks that belong together.
#pragma once

#include <functional>
#include <span>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// One rank's part in a collective or a message.
struct OpMember {
  std::size_t participant = 0;  ///< An index into the participants that were searched.
  const Call* call = nullptr;
  const Shape* shape = nullptr;
  bool is_guessed = false;  ///< A receive that, through a call which the data lacks, may have taken another message.
};

/// Whether no rank can finish the call before all have begun it.
bool synchronizes(const Shape& shape, Timing timing);

/// Visits each collective of some ranks of one communicator, with those of them that recorded it.
void for_each_collective(std::span<const Participant> participants,
                         const std::function<void(std::span<const OpMember>)>& visit);

/// Visits each message between them that both ends recorded. Two batches of sends and receives count as a message if
/// they can only be meant for each other; either may then come first.
void for_each_message(std::span<const Participant> participants, std::uint32_t comm_size,
                      const std::function<void(const OpMember& send, const OpMember& receive)>& visit);

}  // namespace hccl_diag::collectives
