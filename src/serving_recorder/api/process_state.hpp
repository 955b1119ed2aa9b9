#pragma once

#include <cstdint>

#include "serving_recorder/actors/recorder.hpp"

// The one recorder of this process. It starts at the first call, again in a forked child, and is finished at exit.
// Without a settings file it waits for an order to start, so a job that only links us gets no thread.

namespace hccl_diag::serving_recorder {

/// Up to date with the settings file.
Board& board() noexcept;

/// Null if it does not run.
Recorder* running_recorder() noexcept;

/// Returns once the order is carried out.
void give_order(Board::Order order);

/// Of the latest recording, or else of the file.
const Session& current_session() noexcept;

std::int64_t calling_thread_id() noexcept;

}  // namespace hccl_diag::serving_recorder
