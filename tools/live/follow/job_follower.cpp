#include "live/follow/job_follower.hpp"

#include <algorithm>

#include "backends/capture/format/file_names.hpp"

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
  if ((listing_.refresh(warn) || !strangers_.empty()) && update_known()) {
    cast_changed_at_ = now;
    sort_into_attempts(now);
  } else if (now >= next_sort_) {
    survey_again();
    sort_into_attempts(now);
  }

  std::vector<UnmatchedRank> ranks;
  std::map<Rank, Time> silence;
  for (auto& [stem, followed] : followed_) {
    auto& [process, files] = known_.at(stem);
    if (followed.follower.catch_up(process, files, calls_to_keep(followed_.size()), warn)) followed.last_heard = now;
    process.period.include(followed.follower.last_sign());
    for (UnmatchedRank& rank : followed.follower.ranks(process)) {
      const Rank number = rank.record.rank = followed_attempt_.rank_of(followed.place, rank.record.rank);
      if (number < max_world_size && silence.emplace(number, now - followed.last_heard).second) {
        ranks.push_back(std::move(rank));
      }
    }
  }
  if (ranks.empty()) return {};

  Look look{.job = assemble_job(std::move(ranks), followed_attempt_.world_size)};
  look.job.attempts = attempts_;
  look.job.attempt = followed_attempt_.attempt.number;
  look.job.notes.insert(look.job.notes.end(), followed_attempt_.notes.begin(), followed_attempt_.notes.end());
  for (const auto& [rank, length] : silence) look.silence.push_back(length);
  return look;
}

std::set<std::string> JobFollower::directories() const {
  std::set<std::string> directories;
  for (const auto& [stem, followed] : followed_) directories.insert(known_.at(stem).files.directory);
  return directories;
}

bool JobFollower::update_known() {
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
  return cast_changed;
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

// Only followed processes are read at each look, and the others may have lived on beside them.
void JobFollower::survey_again() {
  for (auto& [stem, known] : known_) {
    if (followed_.contains(stem) || known.process.period.end + clock_allowance < attempts_.back().period.begin)
      continue;
    std::optional<RecordedProcess> process = open_listed(stem, known.files);
    if (process && survey(*process, [](std::string_view) {})) known.process.period.include(process->period);
  }
}

void JobFollower::sort_into_attempts(Time now) {
  std::vector<RecordedProcess> processes;
  std::vector<std::string> stems;
  for (const auto& [stem, known] : known_) {
    processes.push_back(known.process);
    stems.push_back(stem);
  }
  const auto read_comms = [&](const RecordedProcess& process) {
    const std::string& stem = stems[static_cast<std::size_t>(&process - processes.data())];
    const std::optional<RecordedProcess> with_files = open_listed(stem, known_.at(stem).files);
    return with_files ? read_communicators(*with_files) : std::vector<CommInfo>();
  };
  attempts_.clear();
  latest_attempt_ = {};
  latest_places_.clear();
  for (AttemptMembers& each : split_into_attempts(processes, read_comms)) {
    attempts_.push_back(each.attempt);
    latest_places_.clear();
    for (const std::size_t place : each.processes) latest_places_.emplace(stems[place], place);
    latest_attempt_ = std::move(each);
    if (!followed_.empty() && latest_places_.contains(followed_.begin()->first)) follow_latest_attempt();
  }
  must_move_on_ = !followed_.empty() && followed_attempt_.attempt.number != attempts_.size();
  if (!must_move_on_) follow_latest_attempt();

  // What looks like a restart may prove to be one job once heartbeats have come, and communicators may join jobs at any
  // time. Most are made early, so the pauses grow.
  const Time age = now - cast_changed_at_;
  const bool may_change = latest_attempt_.is_by_communicators || (attempts_.size() > 1 && age < 10 * second);
  next_sort_ = may_change ? now + std::min(age / 4, 60 * second) : end_of_time;
}

void JobFollower::follow_latest_attempt() {
  std::erase_if(followed_, [&](const auto& entry) { return !latest_places_.contains(entry.first); });
  for (const auto& [stem, place] : latest_places_) {
    followed_.try_emplace(stem, Followed{ProcessFollower(stem)}).first->second.place = place;
  }
  followed_attempt_ = latest_attempt_;
}

void JobFollower::warn_once(std::string_view message) {
  constexpr std::size_t most_remembered = 1 << 16;
  if (warning_hashes_.size() == most_remembered) warning_hashes_.clear();
  if (warning_hashes_.insert(std::hash<std::string_view>()(message)).second) warn_(message);
}

}  // namespace hccl_diag::collectives::live
