#pragma once

#include <cstdint>

#include "serving_recorder/actors/recorder.hpp"

// The one recorder of this process. It starts at the first call, again in a forked child, and is finished at exit.
// Without a settings file it waits for a command to start, so a job that only links us gets no thread.

namespace hccl_diag::serving_recorder {

/// The first call reads the settings file.
SharedState& shared_state() noexcept;

/// Null if the recorder has not been started.
Recorder* running_recorder() noexcept;

/// Returns once the command is carried out.
void run_command(SharedState::Command command);

/// The settings of the latest recording, or those of the file if there has been none.
const Session& current_session() noexcept;

std::int64_t calling_thread_id() noexcept;

}  // namespace hccl_diag::serving_recorder
