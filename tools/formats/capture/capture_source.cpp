#include "formats/capture/capture_source.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "formats/capture/attempts.hpp"
#include "formats/capture/card_evidence.hpp"
#include "formats/capture/process_reader.hpp"
#include "formats/capture/windows.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

/// Calls `work(index, warn)` on all cores, and passes on the warnings in the order of the indices.
void in_parallel(std::size_t count, const WarningSink& warn,
                 const std::function<void(std::size_t, const WarningSink&)>& work) {
  std::vector<std::vector<std::string>> warnings(count);
  {
    Progress progress("Reading captures", count);
    parallel_for(count, [&](std::size_t index) {
      work(index, [&](std::string_view message) { warnings[index].emplace_back(message); });
      progress.advance();
    });
  }
  for (const std::vector<std::string>& of_one : warnings) std::ranges::for_each(of_one, warn);
}

/// Every rank lists the members of its communicators, which for the whole job takes the square of its size. One copy
/// of each list is enough, since `assemble_job` joins a rank that has none to the list that names it.
class MemberLists {
 public:
  void drop_repeats(UnmatchedRank& rank) {
    constexpr std::size_t least_dropped = 64;
    const std::lock_guard lock(mutex_);
    for (CommView& view : rank.comms) {
      if (view.members.size() < least_dropped) continue;
      const auto [first, is_new] = first_lists_.try_emplace(view.name, view.members);
      if (!is_new && first->second == view.members) view.members = std::vector<Rank>();
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<Rank>> first_lists_;
};

class CaptureSource final : public JobSource {
 public:
  CaptureSource(std::vector<RecordedProcess> processes, WarningSink warn)
      : processes_(std::move(processes)), attempts_(split_into_attempts(processes_)), warn_(std::move(warn)) {}

  Job load(const Selection& selection) const override {
    if (attempts_.empty()) return {};
    const AttemptMembers& chosen = choose_attempt(selection);
    const Attempt& attempt = chosen.attempt;
    const std::vector<std::size_t>& members = chosen.processes;
    const Period window = selection.window(attempt.period);
    if (!window.overlaps(attempt.period)) {
      fail("attempt {} ran from {} to {}, outside the time asked for", attempt.number,
           format_date_time(attempt.period.begin), format_date_time(attempt.period.end));
    }

    std::vector<std::size_t> wanted;
    std::vector<Rank> unread;
    for (const std::size_t member : members) {
      if (is_wanted(chosen, member, selection)) {
        wanted.push_back(member);
      } else {
        for (const Rank rank : processes_[member].ranks) unread.push_back(chosen.rank_of(member, rank));
      }
    }
    // Planning the windows also refuses an input that is past the limit.
    if (selection.depth != Depth::newest && !(selection.window_index && plan_)) window_count(selection);

    std::vector<UnmatchedRank> ranks = read_ranks(chosen, wanted, window, selection);
    std::erase_if(ranks, [&](const UnmatchedRank& rank) {
      const bool left_out = !selection.ranks.contains(rank.record.rank);
      if (left_out) unread.push_back(rank.record.rank);
      return left_out;
    });
    const std::vector<std::string> card_notes = describe_card_notes(ranks);
    Job job = assemble_job(std::move(ranks), chosen.world_size, unread);
    job.notes.insert(job.notes.end(), card_notes.begin(), card_notes.end());
    job.window = window;
    job.attempt = attempt.number;
    job.notes.insert(job.notes.end(), chosen.notes.begin(), chosen.notes.end());
    for (const AttemptMembers& each : attempts_) job.attempts.push_back(each.attempt);
    return job;
  }

  std::size_t window_count(const Selection& selection) const override {
    if (attempts_.empty()) return 1;
    const AttemptMembers& chosen = choose_attempt(selection);
    std::vector<const RecordedProcess*> wanted;
    for (const std::size_t member : chosen.processes) {
      if (is_wanted(chosen, member, selection)) wanted.push_back(&processes_[member]);
    }
    plan_.emplace(wanted, selection.window(chosen.attempt.period), selection.workers);
    return plan_->count();
  }

 private:
  /// Unless it has the launcher's rank alone, a process may turn out to have any.
  bool is_wanted(const AttemptMembers& attempt, std::size_t member, const Selection& selection) const {
    const RecordedProcess& process = processes_[member];
    return process.ranks != std::vector{process.info.rank} ||
           selection.ranks.contains(attempt.rank_of(member, process.info.rank));
  }

  /// By default the latest that ran in the time asked for.
  const AttemptMembers& choose_attempt(const Selection& selection) const {
    if (selection.attempt) {
      if (*selection.attempt == 0 || *selection.attempt > attempts_.size()) {
        fail("there is no attempt {}: the input holds {}, numbered from 1", *selection.attempt,
             counted(attempts_.size(), "attempt"));
      }
      return attempts_[*selection.attempt - 1];
    }
    const Period window = selection.window(attempts_.back().attempt.period);
    const auto latest = std::find_if(attempts_.rbegin(), attempts_.rend(),
                                     [&](const AttemptMembers& each) { return each.attempt.period.overlaps(window); });
    return latest == attempts_.rend() ? attempts_.back() : *latest;
  }

  std::vector<UnmatchedRank> read_ranks(const AttemptMembers& attempt, const std::vector<std::size_t>& processes,
                                        const Period& window, const Selection& selection) const {
    std::vector<std::vector<UnmatchedRank>> by_process(processes.size());
    MemberLists member_lists;
    in_parallel(processes.size(), warn_, [&](std::size_t index, const WarningSink& warn) {
      const RecordedProcess& process = processes_[processes[index]];
      const Period own = selection.window_index ? plan_->window(*selection.window_index, process) : window;
      by_process[index] = read_process(process, own, selection.depth, warn);
      for (UnmatchedRank& rank : by_process[index]) {
        rank.record.rank = attempt.rank_of(processes[index], rank.record.rank);
        member_lists.drop_repeats(rank);
      }
    });

    std::vector<UnmatchedRank> ranks;
    std::map<Rank, std::string> sources;
    for (std::vector<UnmatchedRank>& of_one : by_process) {
      for (UnmatchedRank& rank : of_one) {
        const RankRecord& record = rank.record;
        const auto [first, is_new] = sources.try_emplace(record.rank, record.source);
        if (record.rank >= max_world_size) {
          warn_(fmt::format("{}: left out, as rank {} is above the limit of {}", record.source, record.rank,
                            max_world_size - 1));
        } else if (!is_new) {
          warn_(
              fmt::format("{}: its rank {} is left out, as {} has it too", record.source, record.rank, first->second));
        } else {
          ranks.push_back(std::move(rank));
        }
      }
    }
    return ranks;
  }

  std::vector<RecordedProcess> processes_;
  std::vector<AttemptMembers> attempts_;
  WarningSink warn_;
  mutable std::optional<WindowPlan> plan_;  ///< The plan for the last selection that was cut into windows.
};

}  // namespace

std::unique_ptr<JobSource> open_captures(const InputFiles& files, const WarningSink& warn) {
  std::vector<RecordedProcess> processes = group_capture_files(files, warn);
  if (processes.empty()) return nullptr;
  in_parallel(processes.size(), warn, [&](std::size_t index, const WarningSink& warn_in_turn) {
    if (!survey(processes[index], warn_in_turn)) processes[index].ranks.clear();
  });
  std::erase_if(processes, [](const RecordedProcess& process) { return process.ranks.empty(); });
  return std::make_unique<CaptureSource>(std::move(processes), warn);
}

}  // namespace hccl_diag::collectives
