#include "formats/profiler_trace/trace_source.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "backends/capture/format/file_names.hpp"
#include "formats/profiler_trace/trace_groups.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace profiler_trace {
namespace {

bool is_profiler_trace(const InputFile& file) {
  const std::string& path = file.path().native();
  if (!file.is_on_disk() || path.ends_with(capture::segment_extension) || path.ends_with(capture::ring_extension)) {
    return false;
  }
  constexpr std::size_t head_bytes = 64 << 10;
  std::string head;
  try {
    if (!trimmed(read_first_bytes(file.path(), 256)).starts_with('{')) return false;
    head = read_first_bytes(file.path(), head_bytes);
  } catch (const Error&) {
    return path.find(".pt.trace.json") != std::string::npos;
  }
  const auto has = [&](std::string_view word) { return head.find(word) != std::string::npos; };
  // Other programs write trace events too, and so does `hccl-diag trace`.
  return has("\"distributedInfo\"") || has("\"deviceProperties\"") ||
         (has("\"traceEvents\"") && (has("\"schemaVersion\"") || has("\"baseTimeNanoseconds\"") || has("\"cpu_op\"") ||
                                     has("\"user_annotation\"") || has("\"cuda_runtime\"") || has("\"kernel\"") ||
                                     path.find(".pt.trace.json") != std::string::npos));
}

/// Reads the rank from a name such as "rank-3.pt.trace.json".
Rank rank_in_name(const std::string& path) {
  const std::string name = lower_case(std::filesystem::path(path).filename().string());
  const std::size_t word = name.rfind("rank");
  const std::size_t digits = word == std::string::npos ? word : name.find_first_not_of("-_", word + 4);
  if (digits == std::string::npos) return no_rank;
  const auto rank = parse_integer(name.substr(digits, name.find_first_not_of("0123456789", digits) - digits));
  return rank && *rank < max_world_size ? static_cast<Rank>(*rank) : no_rank;
}

/// Beside files that state their rank, a guessed number could blame the wrong rank, so the others are left out.
void settle_ranks(std::vector<RankTrace>& traces, std::vector<std::string>& notes, const WarningSink& warn) {
  const auto lacks_rank = [](const RankTrace& trace) { return trace.record.rank == no_rank; };
  for (RankTrace& trace : traces) {
    if (lacks_rank(trace)) trace.record.rank = rank_in_name(trace.record.source);
  }
  if (!traces.empty() && std::ranges::all_of(traces, lacks_rank)) {
    notes.emplace_back("No trace states its rank, so they are numbered in the order of their file names.");
    for (std::size_t index = 0; index < traces.size(); ++index) traces[index].record.rank = static_cast<Rank>(index);
  }
  for (const RankTrace& trace : traces) {
    if (lacks_rank(trace)) warn(fmt::format("{}: left out, because it does not state its rank", trace.record.source));
  }
  std::erase_if(traces, lacks_rank);
}

/// A profiler on a schedule writes a file for each rank in each of its cycles. The n-th files of all ranks, by time,
/// are one recording, and a rank that has fewer files joins the recordings that are nearest in time.
std::vector<std::vector<RankTrace>> split_into_recordings(std::vector<RankTrace> traces) {
  std::map<Rank, std::vector<RankTrace>> by_rank;
  std::ranges::stable_sort(traces, {}, [](const RankTrace& trace) { return trace.record.period.begin; });
  std::vector<Time> beginnings;
  for (RankTrace& trace : traces) {
    std::vector<RankTrace>& own = by_rank[trace.record.rank];
    // A trace with the same period is a copy of the one before.
    if (!own.empty() && own.back().record.period == trace.record.period) continue;
    if (!own.empty() &&
        own.back().record.period.intersection(trace.record.period).length() > trace.record.period.length() / 2) {
      fail("{} and {} are both rank {} at the same time, so the input holds two jobs; give the traces of one",
           own.back().record.source, trace.record.source, trace.record.rank);
    }
    own.push_back(std::move(trace));
    if (own.size() <= beginnings.size()) continue;
    beginnings.clear();
    for (const RankTrace& one : own) beginnings.push_back(one.record.period.begin);
  }
  std::vector<std::vector<RankTrace>> recordings(beginnings.size());
  for (auto& entry : by_rank) {
    std::size_t next = 0;
    std::size_t left = entry.second.size();
    for (RankTrace& trace : entry.second) {
      const Time begin = trace.record.period.begin;
      while (recordings.size() - next > left && begin > std::midpoint(beginnings[next], beginnings[next + 1])) ++next;
      --left;
      recordings[next++].push_back(std::move(trace));
    }
  }
  return recordings;
}

void keep_calls_within(const Period& window, RankRecord& rank) {
  rank.period = rank.period.intersection(window);
  keep_spans_within(window, rank);
  for (Membership& member : rank.memberships) {
    for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      std::erase_if(*calls, [&](const Call& call) { return !window.contains(call.begin); });
    }
  }
}

bool has_card_times(const RankTrace& trace) {
  return std::ranges::any_of(trace.calls, [](const TracedCall& call) { return call.taken_at == TakenAt::card; });
}

class TraceSource final : public JobSource {
 public:
  TraceSource(std::vector<std::filesystem::path> paths, WarningSink warn)
      : paths_(std::move(paths)), warn_(std::move(warn)) {}

  bool may_have_compute() const override { return true; }

  Job load(const Selection& selection) const override {
    const ReadOptions options{selection.ranks, selection.with_compute, spans_per_rank(paths_.size())};
    std::vector<std::string> notes;
    std::vector<RankTrace> traces = read_all(options);
    settle_ranks(traces, notes, warn_);
    std::vector<Rank> unread;
    std::erase_if(traces, [&](const RankTrace& trace) {
      if (!selection.ranks.contains(trace.record.rank)) unread.push_back(trace.record.rank);
      return !selection.ranks.contains(trace.record.rank);
    });
    if (traces.empty()) return {};

    std::vector<std::vector<RankTrace>> recordings = split_into_recordings(std::move(traces));
    std::vector<Attempt> attempts;
    for (const std::vector<RankTrace>& recording : recordings) {
      Attempt& attempt = attempts.emplace_back(Attempt{.number = static_cast<std::uint32_t>(attempts.size() + 1),
                                                       .processes = static_cast<std::uint32_t>(recording.size())});
      for (const RankTrace& trace : recording) attempt.period.include(trace.record.period);
    }
    const std::uint32_t chosen = selection.attempt.value_or(attempts.back().number);
    if (chosen == 0 || chosen > attempts.size()) fail("--attempt {}: the traces hold only {}", chosen, attempts.size());
    traces = std::move(recordings[chosen - 1]);
    recordings.clear();

    const Period window = selection.has_window() ? selection.window(attempts[chosen - 1].period) : Period::always();
    if (selection.has_window() && selection.with_compute) read_window_in_full(traces, options, window);
    Job job = job_of_traces(std::move(traces), unread, window, std::move(notes));
    if (attempts.size() > 1) {
      job.attempts = std::move(attempts);
      job.attempt = chosen;
    }
    return job;
  }

 private:
  std::vector<RankTrace> read_all(const ReadOptions& options) const {
    std::vector<RankTrace> traces(paths_.size());
    Progress progress("Reading traces", paths_.size());
    parallel_for(paths_.size(), [&](std::size_t index) {
      traces[index] = read_rank_trace(paths_[index], options);
      progress.advance();
    });
    const auto is_empty = [](const RankTrace& trace) { return !trace.is_skipped && trace.record.period.empty(); };
    for (const RankTrace& trace : traces) {
      if (!trace.problem.empty()) {
        warn_(trace.problem);
      } else if (is_empty(trace)) {
        warn_(trace.record.source + ": has no events of PyTorch's profiler");
      }
    }
    std::erase_if(traces, is_empty);
    return traces;
  }

  /// A window's times are known only once every file has been read, as its base time may stand at its end.
  static void read_window_in_full(std::vector<RankTrace>& traces, const ReadOptions& options, const Period& window) {
    parallel_for(traces.size(), [&](std::size_t index) {
      RankTrace& trace = traces[index];
      if (!trace.loss.any()) return;
      ReadOptions within = options;
      within.window = {window.begin - std::min(window.begin, trace.base),
                       window.end - std::min(window.end, trace.base)};
      const Rank rank = trace.record.rank;
      const std::string path = std::exchange(trace, {}).record.source;
      trace = read_rank_trace(path, within);
      trace.record.rank = rank;
    });
  }

  static Job job_of_traces(std::vector<RankTrace> traces, const std::vector<Rank>& unread, const Period& window,
                           std::vector<std::string> notes) {
    std::uint32_t world_size = 0;
    SpanLoss loss;
    for (const Rank rank : unread) world_size = std::max(world_size, rank + 1);
    for (const RankTrace& trace : traces) {
      world_size = std::max({world_size, trace.world_size, trace.record.rank + 1});
      loss.include(trace.loss);
    }
    const bool is_timed_by_cards = std::ranges::any_of(traces, has_card_times);
    std::vector<UnmatchedRank> ranks = match_traces(std::move(traces), world_size, notes);
    if (window != Period::always()) {
      for (UnmatchedRank& rank : ranks) keep_calls_within(window, rank.record);
    }
    Job job = assemble_job(std::move(ranks), world_size, unread);
    job.format = Format::profiler_trace;
    if (is_timed_by_cards) job.timing = Timing::device;
    job.has = {.signs_of_life = false, .unfinished_calls = false, .consecutive_numbers = false};
    job.window = window;
    job.notes = std::move(notes);
    loss.describe(job.notes);
    return job;
  }

  std::vector<std::filesystem::path> paths_;
  WarningSink warn_;
};

}  // namespace
}  // namespace profiler_trace

std::unique_ptr<JobSource> open_profiler_traces(const InputFiles& files, const WarningSink& warn) {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : files) {
    if (profiler_trace::is_profiler_trace(*file)) paths.push_back(file->path());
  }
  return paths.empty() ? nullptr : std::make_unique<profiler_trace::TraceSource>(std::move(paths), warn);
}

}  // namespace hccl_diag::collectives
