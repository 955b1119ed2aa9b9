#include "live/follow/job_follower.hpp"

#include <algorithm>

#include "backends/capture/format/file_names.hpp"
#include "formats/capture/attempts.hpp"

namespace hccl_diag::collectives::live {
namespace {

/// A verdict costs time for each call held, so the ranks of a large job keep fewer. A crash ring's worth is the least.
std::size_t calls_to_keep(std::size_t processes) {
  return std::clamp<std::size_t>(32'768 / std::max<std::size_t>(processes, 1), 32, 512);
}

std::optional<RecordedProcess> open_listed(const std::string& stem, const ListedProcess& listed) {
  InputFiles files = segments_of(stem, listed);
  if (listed.has_stored_ring) {
    files.push_back(file_on_disk(listed.directory + '/' + stem + std::string(capture::ring_extension)));
  }
  std::vector<RecordedProcess> found = group_capture_files(files, [](std::string_view) {});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

}  // namespace

JobFollower::JobFollower(std::vector<std::filesystem::path> directories, WarningSink warn)
    : listing_(std::move(directories)), warn_(std::move(warn)) {}

Look JobFollower::look(Time now) {
  const WarningSink warn = [this](std::string_view message) { warn_once(message); };
  if (std::exchange(must_move_on_, false)) follow_latest_attempt();
  if (listing_.refresh(warn) || !strangers_.empty()) update_known();

  std::vector<LoneRank> ranks;
  std::map<Rank, Time> silence;
  std::uint32_t world_size = 0;
  for (auto& [stem, followed] : followed_) {
    auto& [process, files] = known_.at(stem);
    if (followed.follower.catch_up(process, files, calls_to_keep(followed_.size()), warn)) followed.last_heard = now;
    process.period.include(followed.follower.last_sign());
    world_size = std::max(world_size, process.info.world_size);
    for (LoneRank& rank : followed.follower.ranks(process)) {
      const Rank number = rank.record.rank;
      if (number < max_world_size && silence.emplace(number, now - followed.last_heard).second) {
        ranks.push_back(std::move(rank));
      }
    }
  }
  if (ranks.empty()) return {};

  Look look{.job = assemble_job(std::move(ranks), world_size)};
  look.job.attempts = attempts_;
  look.job.attempt = followed_attempt_;
  for (const auto& [rank, length] : silence) look.silence.push_back(length);
  return look;
}

std::set<std::string> JobFollower::directories() const {
  std::set<std::string> directories;
  for (const auto& [stem, followed] : followed_) directories.insert(known_.at(stem).files.directory);
  return directories;
}

void JobFollower::update_known() {
  const ListedProcesses& listed = listing_.processes();
  const auto is_gone = [&](const auto& entry) { return !listed.contains(entry.first); };
  std::erase_if(followed_, is_gone);
  std::erase_if(strangers_, is_gone);
  bool cast_changed = std::erase_if(known_, is_gone) != 0;

  for (const auto& [stem, files] : listed) {
    const auto known = known_.find(stem);
    if (known != known_.end()) {
      const ListedProcess before = std::exchange(known->second.files, files);
      if (before.directory == files.directory && before.has_stored_ring == files.has_stored_ring) continue;
      if (auto reopened = open_listed(stem, files)) known->second.process.rings = std::move(reopened->rings);
      continue;
    }
    cast_changed |= get_to_know(stem, files);
  }
  if (cast_changed) sort_into_attempts();
}

// A new process takes a moment to write who it is, which is no cause for a warning.
bool JobFollower::get_to_know(const std::string& stem, const ListedProcess& files) {
  constexpr std::uint64_t looks_before_warning = 5;
  Stranger& stranger = strangers_[stem];
  std::optional<RecordedProcess> process = open_listed(stem, files);
  if (!process) return false;
  const std::uint64_t size = (process->segments.empty() ? process->rings : process->segments).back()->size();
  const bool must_warn = ++stranger.looks == looks_before_warning;
  if (std::exchange(stranger.size, size) == size && stranger.looks > looks_before_warning) return false;
  const auto warn_if_due = [&](std::string_view message) {
    if (must_warn) warn_once(message);
  };
  if (!survey(*process, warn_if_due)) return false;

  process->segments = InputFiles();
  known_.emplace(stem, Known{std::move(*process), files});
  strangers_.erase(stem);
  return true;
}

void JobFollower::sort_into_attempts() {
  std::vector<RecordedProcess> processes;
  std::vector<std::string_view> stems;
  for (const auto& [stem, known] : known_) {
    processes.push_back(known.process);
    stems.push_back(stem);
  }
  attempts_.clear();
  latest_stems_.clear();
  for (const auto& [attempt, members] : split_into_attempts(processes)) {
    attempts_.push_back(attempt);
    latest_stems_.clear();
    for (const std::size_t member : members) latest_stems_.emplace(stems[member]);
    if (!followed_.empty() && latest_stems_.contains(followed_.begin()->first)) followed_attempt_ = attempt.number;
  }
  must_move_on_ = !followed_.empty() && followed_attempt_ != attempts_.size();
  if (!must_move_on_) follow_latest_attempt();
}

void JobFollower::follow_latest_attempt() {
  std::erase_if(followed_, [&](const auto& entry) { return !latest_stems_.contains(entry.first); });
  for (const std::string& stem : latest_stems_) followed_.try_emplace(stem, Followed{ProcessFollower(stem)});
  followed_attempt_ = static_cast<std::uint32_t>(attempts_.size());
}

void JobFollower::warn_once(std::string_view message) {
  constexpr std::size_t most_remembered = 1 << 16;
  if (warning_hashes_.size() == most_remembered) warning_hashes_.clear();
  if (warning_hashes_.insert(std::hash<std::string_view>()(message)).second) warn_(message);
}

}  // namespace hccl_diag::collectives::live
