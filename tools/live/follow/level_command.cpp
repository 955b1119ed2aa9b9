#include "live/follow/level_command.hpp"

#include <algorithm>
#include <random>

#include "backends/capture/format/control.hpp"
#include "io/error.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::collectives::live {
namespace {

namespace fs = std::filesystem;

bool may_be_running(const RankRecord& rank) { return !rank.life.exit && rank.life.alive != false; }

void write_control_file(const fs::path& directory, const capture::Control& control) {
  const fs::path path = directory / capture::control_file_name;
  OutputFile file(path);
  file.write(capture::encode_control(control));
  file.commit();
  // The job may be another user's. Where modes cannot be set, it either reads the file anyway or fails to confirm.
  std::error_code ignored;
  fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add, ignored);
}

}  // namespace

CaptureLevel level_of(const RankRecord& rank) {
  for (const Gap& gap : rank.gaps) {
    if (gap.period.end != end_of_time) continue;
    if (gap.cause == Gap::Cause::capture_off) return CaptureLevel::off;
    if (gap.cause == Gap::Cause::tasks_off) return CaptureLevel::ops;
  }
  return CaptureLevel::tasks;
}

LevelCommand::LevelCommand(const fs::path& directory, CaptureLevel level, Time duration, const WarningSink& warn)
    : follower_({directory}, warn), level_(level) {
  const Job job = follower_.look(0).job;
  for (const RankRecord& rank : job.ranks) {
    if (may_be_running(rank)) awaited_[rank.rank] = rank.gaps;
  }
  if (awaited_.empty()) {
    fail("{}: {}; HCCL_DIAG_LEVEL sets the level at which a job starts", directory.string(),
         job.ranks.empty() ? "holds no capture" : "its job has ended");
  }
  std::random_device random;
  const capture::Control control{std::uniform_int_distribution<std::uint64_t>()(random), level, duration};
  for (const std::string& each : follower_.directories()) write_control_file(each, control);
}

bool LevelCommand::check() {
  const Job job = follower_.look(0).job;
  for (const RankRecord& rank : job.ranks) {
    const auto awaited = awaited_.find(rank.rank);
    if (awaited == awaited_.end()) continue;
    // A short command may be over between two checks, but it leaves a gap or ends one.
    const auto is_new_change = [&](const Gap& gap) {
      return gap.cause != Gap::Cause::missing_data && std::ranges::count(awaited->second, gap) == 0;
    };
    const bool has_obeyed = level_of(rank) == level_ || std::ranges::any_of(rank.gaps, is_new_change);
    if (has_obeyed) obeyed_.push_back(rank.rank);
    if (has_obeyed || !may_be_running(rank)) awaited_.erase(awaited);
  }
  return awaited_.empty();
}

std::vector<Rank> LevelCommand::awaited() const {
  std::vector<Rank> ranks;
  ranks.reserve(awaited_.size());
  for (const auto& [rank, gaps] : awaited_) ranks.push_back(rank);
  return ranks;
}

}  // namespace hccl_diag::collectives::live
