#pragma once

namespace hccl_diag::actors {

/// Gives the calling thread a table of file descriptors of its own, which holds none of the job's files. The job's
/// children then inherit nothing that this thread opens. Closing a file can wait for a stalled file system, and every
/// `exec` closes what it has inherited from us.
///
/// The first file that the thread has open always gets the number `reserved`, which the caller keeps occupied in the
/// job's table. So a preloaded library that follows descriptors by their numbers never takes ours for one of the job's.
///
/// Before Linux 5.9, and where a sandbox forbids `close_range`, the thread goes on sharing the job's table.
void use_private_descriptors(int reserved);

}  // namespace hccl_diag::actors
