// The newest evidence of one host, as one archive on which analyses give the verdict of the original files.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "formats/source/input_file.hpp"
#include "io/output/sink.hpp"
#include "job/period.hpp"

namespace hccl_diag::collectives {

struct SnapshotOptions {
  Time last = 600 * second;  ///< Counted back from the job's last sign of life.
  std::string host;          ///< If the latest attempt ran there, other hosts' files are left out.
};

/// What goes into a snapshot. It stands for the moment at which it was planned, however long writing takes.
struct SnapshotPlan {
  struct Piece {
    std::string name;
    std::shared_ptr<const InputFile> file;
    std::uint64_t size = 0;
  };

  std::vector<Piece> pieces;
  std::vector<Rank> ranks;                 ///< The ranks of the latest attempt that the snapshot holds.
  std::vector<Rank> ranks_of_other_hosts;  ///< These ranks were left out.
};

/// Takes whole segments: those that reach into the time asked for, and in any case those that `hang` needs, also for
/// the attempt before the latest. Throws `Error` if the directories hold no capture.
SnapshotPlan plan_snapshot(std::span<const std::filesystem::path> directories, const SnapshotOptions& options,
                           const WarningSink& warn);

/// A segment that has been rotated away since the plan was made is left out.
void write_snapshot(const SnapshotPlan& plan, Sink& out, const WarningSink& warn);

}  // namespace hccl_diag::collectives
