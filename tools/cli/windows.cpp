#include "cli/windows.hpp"

#include "analysis/slow/slow_kernels.hpp"
#include "analysis/slow/task_transfers.hpp"
#include "io/console.hpp"

namespace hccl_diag::cli {

WindowReader::WindowReader(const JobOptions& options) : selection_(options.selection) {
  selection_.workers = team.size;
  // Until the input is open, every process has the same warnings.
  const WarningSink warn = [this](std::string_view warning) {
    const std::lock_guard lock(mutex_);
    source_ ? void(warnings_.emplace_back(warning)) : print(std::string(warning));
  };
  source_ = collectives::open_job(options.inputs, selection_.depth, warn);
  count_ = source_->window_count(selection_);
}

WindowReader::~WindowReader() {
  for (const std::string& warning : warnings_) print(warning);
}

collectives::Selection WindowReader::selection(std::size_t window) const {
  collectives::Selection selection = selection_;
  selection.window_index = window;
  return selection;
}

void WindowReader::print(const std::string& warning) {
  if (team.leads() && printed_.insert(warning).second) print_warning(warning);
}

void WindowReader::print_warnings() {
  std::vector<std::string> warnings = std::exchange(warnings_, {});
#ifdef HCCL_DIAG_WITH_TEAM
  for (const std::string& message : team.exchange(packing::pack(std::exchange(warnings, {})))) {
    std::ranges::move(packing::unpack<std::vector<std::string>>(message), std::back_inserter(warnings));
  }
#endif
  for (const std::string& warning : warnings) print(warning);
}

Analysed<collectives::SlowAnalysis> analyse_slowness(JobOptions options, collectives::Breakdown* breakdown) {
  using namespace collectives;
  options.selection.with_compute = breakdown != nullptr;
  bool may_have_compute = false;
  auto [job, evidence] =
      analyse_in_windows(options, [&](Job& window, const JobSource& source, const Selection& selection) {
        add_task_transfers(window, source, selection);
        may_have_compute = source.may_have_compute();
        if (may_have_compute && breakdown != nullptr)
          breakdown->merge(break_down(window, Splits(window, align_clocks(window))));
        return gather_evidence(window);
      });
  SlowAnalysis slow = conclude(std::move(evidence), job);
  if (may_have_compute && breakdown == nullptr) find_slow_kernels(slow, options);
  return {std::move(job), std::move(slow)};
}

void find_slow_kernels(collectives::SlowAnalysis& slow, const JobOptions& options) {
  if (slow.culprits.empty()) return;
  const auto source = collectives::open_job(options.inputs, options.selection.depth, [](std::string_view) {});
  add_slow_kernels(slow, *source, options.selection);
}

}  // namespace hccl_diag::cli
