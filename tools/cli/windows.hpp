// Runs an analysis on one window of a job at a time, and merges the results. hccl-diag-mpi deals the windows out among
// its processes. They are merged in the same order there, so the result is the same.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "analysis/breakdown/breakdown.hpp"
#include "analysis/slow/slow.hpp"
#include "cli/job_options.hpp"
#include "cli/team.hpp"
#include "io/console.hpp"
#include "job/outline.hpp"
#ifdef HCCL_DIAG_WITH_TEAM
#include "cli/mpi/packing.hpp"
#endif

namespace hccl_diag::cli {

template <class Result>
struct Analysed {
  collectives::Job job;  ///< The job's outline, which has no calls.
  Result result;
};

/// Opens the input, and loads its windows.
class WindowReader {
 public:
  explicit WindowReader(const JobOptions& options);
  WindowReader(const WindowReader&) = delete;
  WindowReader& operator=(const WindowReader&) = delete;

  std::size_t count() const { return count_; }
  const collectives::JobSource& source() const { return *source_; }
  collectives::Selection selection(std::size_t window) const;

  /// Has the leader print the warnings that have come up on any process, each once. All processes call it together.
  void print_warnings();
  /// Prints the warnings that are left, such as those of a window that failed.
  ~WindowReader();

 private:
  void print(const std::string& warning);

  collectives::Selection selection_;
  std::mutex mutex_;  ///< Readers warn from any of their threads.
  std::vector<std::string> warnings_;
  std::set<std::string> printed_;
  std::unique_ptr<collectives::JobSource> source_;
  std::size_t count_ = 1;
};

/// `analyse(Job&, const JobSource&, const Selection&)` gives the result of one window, which must have `merge(later)`.
template <class Analyse>
auto analyse_in_windows(const JobOptions& options, const Analyse& analyse) {
  using Window = Analysed<
      std::invoke_result_t<Analyse, collectives::Job&, const collectives::JobSource&, const collectives::Selection&>>;
  WindowReader reader(options);
  // A job of one window is left to the bar of its reader, which moves in finer steps.
  std::optional<Progress> progress;
  if (reader.count() > 1 && team.leads()) progress.emplace("Analysing", reader.count());
  std::optional<Window> all;
  const auto add = [&](Window window) {
    if (!all) return void(all = std::move(window));
    merge_outlines(all->job, std::move(window.job));
    all->result.merge(std::move(window.result));
  };
  for (std::size_t first = 0; first < reader.count(); first += team.size) {
    std::optional<Window> own;
    if (first + team.index < reader.count()) {
      const collectives::Selection selection = reader.selection(first + team.index);
      collectives::Job job = collectives::load_job(reader.source(), selection);
      auto result = analyse(job, reader.source(), selection);
      own = {outline_of(std::move(job)), std::move(result)};
    }
    reader.print_warnings();
#ifdef HCCL_DIAG_WITH_TEAM
    for (const std::string& message : team.exchange(packing::pack(own))) {
      if ((own = packing::unpack<std::optional<Window>>(message))) add(std::move(*own));
    }
#else
    add(std::move(*own));
#endif
    if (progress) progress->advance(team.size);
  }
  print_attempts(all->job, options);
  return std::move(*all);
}

/// If the input has compute and `breakdown` is given, that is filled from the same reading. Otherwise the culprits get
/// their slow kernels.
Analysed<collectives::SlowAnalysis> analyse_slowness(JobOptions options, collectives::Breakdown* breakdown = nullptr);

/// Opens the input again to give the culprits their slow kernels.
void find_slow_kernels(collectives::SlowAnalysis& slow, const JobOptions& options);

}  // namespace hccl_diag::cli
