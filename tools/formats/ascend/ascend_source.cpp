#include "formats/ascend/ascend_source.hpp"

#include <algorithm>
#include <array>

#include "formats/ascend/files/read_profile.hpp"
#include "formats/ascend/profile_rank.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

/// The facts about a rank from which the job's period, size and notes are made.
struct RankOutline {
  Rank rank = 0;
  std::uint32_t lacks = 0;
  std::uint32_t world_size = 0;
  Period period;
};

std::vector<std::string> notes_on(const std::vector<RankOutline>& outlines) {
  constexpr std::array<std::pair<ProfileLack, std::string_view>, 8> sentences{{
      {lacks_device_clock,
       "The profiles of {} were exported by hccl-diag. Their times are derived from host times, and no device "
       "measured them."},
      {lacks_device_times,
       "The profiles of {} have no tasks, as at Level0, so waiting and transfer were not measured, and links are "
       "unknown."},
      {lacks_sizes,
       "Message sizes are only in timelines and profiler databases. For {}, a size is what the rank moved over its "
       "links, per peer for AllGather, ReduceScatter and AllToAll."},
      {lacks_stored_transit,
       "On {}, msprof gives no transit time for some ops that moved data. Their links' time counts as transfer, and "
       "the rest as waiting."},
      {lacks_start_times, "The profiles of {} do not say when ops began, so their ops are laid end to end."},
      {lacks_links, "There is no link matrix for {}, so transfers cannot be traced to links."},
      {lacks_some_times, "Some ops of {} have a start time of 0, or another that is impossible, and are left out."},
      {lacks_compute,
       "Compute and idle time are unknown for {}: that takes the kernels of a timeline, a profiler database or "
       "kernel_details.csv."},
  }};
  std::vector<std::string> notes;
  for (const auto& [lack, sentence] : sentences) {
    std::vector<Rank> ranks;
    for (const RankOutline& outline : outlines) {
      if ((outline.lacks & lack) != 0) ranks.push_back(outline.rank);
    }
    if (!ranks.empty()) notes.push_back(fmt::format(fmt::runtime(sentence), format_ranks(ranks)));
  }
  return notes;
}

/// Removes the calls outside the window. Totals over the whole profile are removed too, as they include those calls.
void keep_only(const Period& window, RankRecord& rank) {
  rank.period = rank.period.intersection(window);
  keep_spans_within(window, rank);
  for (Membership& member : rank.memberships) {
    for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      std::erase_if(*calls, [&](const Call& call) { return !window.contains(call.begin); });
    }
    const auto lacks_call = [&](const auto& part) { return !part.op || member.find(part.op) == nullptr; };
    std::erase_if(member.device_times, lacks_call);
    std::erase_if(member.transfers, lacks_call);
    std::erase_if(member.tasks, lacks_call);
  }
}

class AscendSource final : public JobSource {
 public:
  AscendSource(std::vector<ascend::ProfileFolder> folders, WarningSink warn)
      : folders_(std::move(folders)), warn_(std::move(warn)) {}

  bool may_have_compute() const override {
    return std::ranges::any_of(folders_, [](const ascend::ProfileFolder& folder) {
      if (folder.exported_times) return false;
      return !folder.timeline.empty() || !folder.profiler_db.empty() || !folder.kernel_csv.empty();
    });
  }

  Job load(const Selection& selection) const override {
    if (selection.attempt.value_or(1) != 1) fail("Ascend profiles hold only one attempt");
    return load_spans_within(Period::always(), selection, warn_);
  }

 private:
  Job load_spans_within(const Period& span_window, const Selection& selection, const WarningSink& warn) const {
    std::vector<const ascend::ProfileFolder*> taken;
    std::vector<Rank> unread;
    for (std::size_t index = 0; index < folders_.size(); ++index) {
      const auto rank = static_cast<Rank>(folders_[index].rank);
      selection.ranks.contains(rank) ? taken.push_back(&folders_[index]) : unread.push_back(rank);
    }
    std::vector<RankOutline> outlines;
    std::vector<ProfileRank> ranks = read_ranks(taken, selection, span_window, warn, outlines);

    std::vector<GroupHints> hints;
    for (const ProfileRank& rank : ranks) hints.insert(hints.end(), rank.groups.begin(), rank.groups.end());
    const GroupViews views(hints);
    Period period;
    auto world_size = static_cast<std::uint32_t>(folders_.back().rank + 1);
    for (const RankOutline& outline : outlines) {
      period.include(outline.period);
      world_size = std::max(world_size, outline.world_size);
    }
    const Period window = selection.has_window() ? selection.window(period) : Period::always();
    SpanLoss loss;
    for (const ProfileRank& rank : ranks) loss.include(rank.loss);
    if (loss.any() && window != span_window) {
      ranks.clear();
      return load_spans_within(window, selection, [](std::string_view) {});
    }
    std::vector<UnmatchedRank> matched;
    for (ProfileRank& rank : ranks) {
      matched.push_back(views.match_communicators(std::move(rank)));
      if (selection.has_window()) keep_only(window, matched.back().record);
    }

    Job job = assemble_job(std::move(matched), world_size, unread);
    job.format = Format::ascend_profile;
    const auto has_host_times = [](const RankOutline& rank) { return (rank.lacks & lacks_device_clock) != 0; };
    if (std::ranges::none_of(outlines, has_host_times)) {
      job.timing = Timing::device;
    } else if (job.timing == Timing::device) {
      job.timing = Timing::completion;
    }
    job.has = {.signs_of_life = false, .unfinished_calls = false, .consecutive_numbers = false};
    job.window = window;
    job.notes = notes_on(outlines);
    loss.describe(job.notes);
    if (views.has_guessed_sizes()) {
      job.notes.emplace_back(
          "The profiles do not list the members of every communicator, so ranks without a profile may go unnoticed.");
    }
    return job;
  }

  /// A rank without any op counts as missing.
  static std::vector<ProfileRank> read_ranks(const std::vector<const ascend::ProfileFolder*>& folders,
                                             const Selection& selection, const Period& span_window,
                                             const WarningSink& warn, std::vector<RankOutline>& outlines) {
    std::vector<ProfileRank> ranks;
    Progress progress("Reading profiles", folders.size());
    parallel_in_order(folders.size(), [&](std::size_t index) {
      TrackBuilder tracks(spans_per_rank(folders.size()), span_window);
      ascend::Profile profile =
          ascend::read_profile(*folders[index], ascend::Timeline::always, selection.with_compute ? &tracks : nullptr);
      const auto rank = std::make_shared<ProfileRank>(rank_of_profile(profile, selection.depth == Depth::tasks));
      if (rank->groups.empty() && profile.problems.empty()) {
        profile.problems.push_back(folders[index]->path.string() + ": has no communication ops");
      }
      std::ranges::move(profile.repairs, std::back_inserter(profile.problems));
      const auto world_size = static_cast<std::uint32_t>(profile.facts.sizes ? profile.facts.sizes->world : 0);
      return [&, rank, world_size, problems = std::move(profile.problems)] {
        progress.advance();
        for (const std::string& problem : problems) warn(problem);
        if (rank->groups.empty()) return;
        outlines.push_back({rank->record.rank, rank->lacks, world_size, rank->record.period});
        ranks.push_back(std::move(*rank));
      };
    });
    // Ops that are laid end to end from 1970 cannot be compared with those of ranks that have real times.
    const auto lacks_times = [](const auto& rank) { return (rank.lacks & lacks_start_times) != 0; };
    if (std::ranges::all_of(ranks, lacks_times)) return ranks;
    for (const ProfileRank& rank : ranks) {
      if (lacks_times(rank)) warn(rank.record.source + ": left out, because none of its ops has a start time");
    }
    std::erase_if(ranks, lacks_times);
    std::erase_if(outlines, lacks_times);
    return ranks;
  }

  std::vector<ascend::ProfileFolder> folders_;
  WarningSink warn_;
};

/// It fails only if it is loaded, as the input may also hold another format that serves the command.
class RefusedSource final : public JobSource {
 public:
  explicit RefusedSource(std::string reason) : reason_(std::move(reason)) {}
  Job load(const Selection& /*selection*/) const override { throw Error(reason_); }

 private:
  std::string reason_;
};

}  // namespace

std::unique_ptr<JobSource> open_ascend_profiles(const InputFiles& files, const WarningSink& warn) {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : files) {
    if (file->is_on_disk()) paths.push_back(file->path());
  }
  try {
    std::vector<ascend::ProfileFolder> folders = ascend::find_profiles_among(paths, warn);
    return folders.empty() ? nullptr : std::make_unique<AscendSource>(std::move(folders), warn);
  } catch (const Error& error) {
    return std::make_unique<RefusedSource>(error.what());
  }
}

}  // namespace hccl_diag::collectives
