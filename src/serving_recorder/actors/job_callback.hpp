#pragma once

namespace hccl_diag::serving_recorder {

/// Runs one of the job's callbacks on a thread of ours, where it may meet the end of a Python job. Once the
/// interpreter is shutting down the callback is left out. If the shutdown overtakes it, this never returns.
void call_job(void (*callback)());

}  // namespace hccl_diag::serving_recorder
