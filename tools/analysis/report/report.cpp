#include "analysis/report/report.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/counters/counter_totals.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/hang/hang_output.hpp"
#include "analysis/report/charts.hpp"
#include "analysis/report/page_data.hpp"
#include "analysis/slow/slow_output.hpp"
#include "io/output/html_page.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::string_view report_page_css =
#include "embedded/report_page.css.inc"
    ;
constexpr std::string_view report_elements_js =
#include "embedded/report_elements.js.inc"
    ;
constexpr std::string_view report_tooltips_js =
#include "embedded/report_tooltips.js.inc"
    ;
constexpr std::string_view report_explorer_js =
#include "embedded/report_explorer.js.inc"
    ;

/// Up to this many ranks, each has a row or bar that can be read.
constexpr std::size_t most_legible_ranks = 32;
constexpr std::size_t latest_ranks_shown = 16;
/// Keeps the page small and its sorting quick, whatever the job.
constexpr std::size_t most_table_rows = 4096;

Tone tone_of(SlowVerdict verdict) {
  if (verdict == SlowVerdict::healthy) return Tone::good;
  return verdict == SlowVerdict::straggler || verdict == SlowVerdict::slow_link ? Tone::bad : Tone::warning;
}

std::string as_lines(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += (text.empty() ? "" : "\n") + sentence;
  return text;
}

/// The page is read in other places than it was made.
std::string describe_time_zone(const Period& period) {
  if (period.empty()) return {};
  const auto seconds = static_cast<std::time_t>(period.begin / second);
  std::tm local{};
  localtime_r(&seconds, &local);
  const long minutes = std::abs(local.tm_gmtoff) / 60;
  return fmt::format("Times of day are UTC{}{:02}:{:02}. ", local.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

class ReportPage {
 public:
  ReportPage(const JobReport& report, const Job& job)
      : report_(report), job_(job), slow_(report.slow), ending_(report.ending), page_("Job report", describe_job(job)) {
    for (const RankEvidence& rank : slow_.ranks) all_ranks_.push_back(rank.rank);
    if (job.ranks.size() <= most_legible_ranks) return;
    latest_ranks_ = ranks_by_blame(slow_);
    latest_ranks_.resize(latest_ranks_shown);
  }

  std::string html() {
    add_verdicts();
    add_table(culprit_table(slow_, job_), "culprits");
    add_findings();
    add_facts();
    page_.note(fmt::format("{} {} {}{}", describe_timing(job_.timing), slow_.clocks, describe_time_zone(job_.period),
                           report_.origin));
    if (ending_ && ending_->diagnosis.is_finding()) add_hang_evidence(*ending_);
    add_lateness();
    add_wait_and_transfer();
    add_breakdown();
    add_links();
    add_bandwidth();
    add_tables();
    page_.style(report_page_css);
    page_.json_data("report", explorer_data(report_, job_));
    for (const std::string_view code : {report_elements_js, report_tooltips_js, report_explorer_js}) page_.script(code);
    return page_.html();
  }

 private:
  static chart::Size size_for_rows(std::size_t rows) {
    return {.height = static_cast<int>(std::clamp<std::size_t>(70 + 18 * rows, 170, 460))};
  }

  template <class Chart>
  bool add_figure(const std::optional<Chart>& chart, chart::Size size, std::string_view caption) {
    if (!chart) return false;
    page_.figure(chart::to_svg(*chart, size), caption);
    page_.json_data(fmt::format("figure-{}", ++figure_count_), chart_data(*chart));
    return true;
  }

  void add_table(const Table& table, std::string_view id) {
    if (table.empty()) return;
    Table shown(table.headings());
    for (const std::vector<Cell>& row : table.rows()) {
      if (shown.rows().size() < most_table_rows) shown.add_row(row);
    }
    page_.table(shown, id);
    if (shown.rows().size() == table.rows().size()) return;
    page_.note(fmt::format("These are the first {} of {}.", format_count(most_table_rows),
                           counted(table.rows().size(), "row")));
  }

  void add_verdicts() {
    const SlowWords words = put_into_words(slow_, job_);
    const bool hangs = ending_ && ending_->diagnosis.is_finding();
    if (hangs) page_.verdict(Tone::bad, hang::headline_of(ending_->diagnosis, ending_->job));
    page_.verdict(hangs && slow_.verdict == SlowVerdict::healthy ? Tone::neutral : tone_of(slow_.verdict),
                  (hangs ? "While it ran: " : "") + words.headline, as_lines(words.findings));
    if (ending_ && ending_->diagnosis.verdict == hang::Verdict::unknown) {
      page_.verdict(Tone::warning, "Is it hung? " + hang::headline_of(ending_->diagnosis, ending_->job));
    }
    for (const std::string& caveat : words.caveats) page_.note(caveat);
  }

  void add_findings() {
    if (slow_.findings.empty()) return;
    add_table(finding_table(slow_), "findings");
    page_.note("A gain is what the replayed job wins if that alone is fixed. Gains need not add up.");
  }

  void add_breakdown() {
    const BreakdownTables tables = tabulate(report_.breakdown);
    if (tables.by_rank.empty() && tables.by_step.empty() && tables.by_stage.empty()) return;
    page_.section("Step breakdown");
    if (!add_figure(breakdown_chart(report_.breakdown), {.height = 300}, "Where each rank's time went.")) {
      page_.note("The data holds no kernels, so compute cannot be told from idle time.");
    }
    for (const auto& [table, heading, id] :
         {std::tuple(&tables.by_rank, "By rank", "breakdown-ranks"),
          std::tuple(&tables.by_step, "By step, as a mean over ranks", "breakdown-steps"),
          std::tuple(&tables.by_stage, "Pipeline bubbles, as a mean over each stage's ranks", "breakdown-stages"),
          std::tuple(&tables.idle_gaps, "Longest idle gaps", "idle-gaps"),
          std::tuple(&tables.kernels, "Top kernels, summed over ranks", "kernels")}) {
      if (!table->empty()) page_.subheading(heading);
      add_table(*table, id);
    }
  }

  void add_facts() {
    std::uint64_t calls = 0;
    for (const auto& [key, series] : slow_.ops) calls += series.total().calls;
    std::vector<std::pair<std::string, std::string>> facts = {{"Ranks", format_count(job_.ranks.size())},
                                                              {"Time analysed", format_duration(slow_.span)},
                                                              {"Calls", format_count(calls)}};
    if (!slow_.steps.times.empty()) {
      facts.emplace_back(slow_.steps.inferred ? "Inferred step" : "Median step",
                         format_duration(slow_.steps.median_duration()));
    }
    double wait = 0;
    double all = 0;
    for (const RankEvidence& rank : slow_.ranks) {
      const RankTimes& times = rank.times;
      wait += times.wait;
      all += times.own + times.wait + times.transfer;
    }
    if (all > 0) facts.emplace_back("Time spent waiting", format_percent(wait / all));
    if (ending_ && ending_->diagnosis.verdict == hang::Verdict::healthy) facts.emplace_back("Hang", "None");
    page_.facts(facts);
  }

  void add_hang_evidence(const JobEnding& ending) {
    page_.section("Hang");
    add_table(hang::culprit_table(ending.diagnosis), "hang-culprits");
    add_table(hang::blocked_op_table(ending.diagnosis), "held-ops");
    add_table(stack_group_table(hang::stacks_of(ending.diagnosis, ending.job)), "stacks");
    for (const std::string& caveat : hang::caveats_of(ending.diagnosis, ending.job)) page_.note(caveat);
  }

  void add_lateness() {
    page_.section("Lateness");
    const bool drawn = add_figure(
        lateness_map(slow_, job_, all_ranks_), size_for_rows(all_ranks_.size()),
        "The share of each moment by which a rank took longer than its peers, leaving out its waits. Grey: no data.");
    if (!drawn) return page_.paragraph("The data has no stretch of time with ops from two ranks.");
    if (!latest_ranks_.empty()) {
      add_figure(lateness_map(slow_, job_, latest_ranks_), size_for_rows(latest_ranks_.size()),
                 "The same for the latest ranks, worst first.");
    }
    if (const std::optional<chart::HeatMap> stages = stage_map(slow_)) {
      add_figure(stages, size_for_rows(stages->values.size() / stages->columns),
                 "Each rank's excess over the other ranks of its stage. A column is one pipeline.");
    }
    add_figure(step_time_chart(slow_), {.height = 240},
               slow_.steps.inferred ? "Step time. The steps are inferred from the repeating sequence of ops."
                                    : "Step time, from the job's own marks.");
  }

  void add_wait_and_transfer() {
    page_.section("Wait and transfer");
    const bool drawn = add_figure(wait_and_transfer_chart(slow_, all_ranks_), {.height = 300},
                                  "Where each rank's time went. A straggler has more own time, and waits the least.");
    if (!drawn) return page_.paragraph("Launch times do not tell how long a rank waited or moved data.");
    if (latest_ranks_.empty()) return;
    add_figure(wait_and_transfer_chart(slow_, latest_ranks_), {.height = 260}, "The same for the latest ranks.");
  }

  void add_links() {
    page_.section("Links");
    add_table(slow_link_table(slow_), "slow-links");
    const std::optional<chart::HeatMap> matrix = link_matrix(slow_, job_);
    if (!matrix) return page_.paragraph("The data has no transfer time for any single link.");
    const bool in_blocks = matrix->columns < job_.world_size;
    add_figure(matrix, {.width = 760, .height = matrix->columns <= 8 ? 380 : 620},
               fmt::format("Bandwidth from rank to rank, over transfer time only. {}Grey: no timed traffic.",
                           in_blocks ? "A cell is a block of ranks, and shows its slowest link. " : ""));
  }

  void add_bandwidth() {
    page_.section("Bandwidth");
    if (!add_figure(bandwidth_chart(slow_), {.height = 320},
                    "Bus bandwidth by message size, over transfer time only.")) {
      page_.paragraph("The data has no op whose size and transfer time are both known.");
    }
    add_table(op_table(slow_, false), "ops");
  }

  void add_tables() {
    page_.section("Ranks");
    page_.note(fmt::format("{}{}", rank_table_legend(slow_),
                           slow_.has_launch_times_only()
                               ? ""
                               : " A rank also comes late to a call when it has waited in an earlier one."));
    add_table(rank_table(slow_, job_), "ranks");
    add_counters_section(page_, slow_.counters);
    page_.section("Communicators");
    add_table(op_table(slow_, true), "communicators");
  }

  const JobReport& report_;
  const Job& job_;
  const SlowAnalysis& slow_;
  const std::optional<JobEnding>& ending_;
  HtmlPage page_;
  std::size_t figure_count_ = 0;
  std::vector<Rank> all_ranks_;
  /// The ranks that the charts show. It is empty if there is room for all of them.
  std::vector<Rank> latest_ranks_;
};

}  // namespace

std::string report_html(const JobReport& report, const Job& job) { return ReportPage(report, job).html(); }

void ReportEvidence::merge(ReportEvidence later) {
  slow.merge(std::move(later.slow));
  breakdown.merge(later.breakdown);
  late.merge(std::move(later.late));
}

ReportEvidence gather_report_evidence(const Job& job) {
  const ExecutionGraph graph(job);
  const Clocks clocks = align_clocks(job);
  const Splits splits(graph, clocks);
  ReportEvidence evidence{gather_evidence(graph, clocks, splits), break_down(job, splits)};
  evidence.late = find_late_steps(graph, clocks, splits, evidence.slow);
  return evidence;
}

JobReport conclude(ReportEvidence evidence, const Job& job) {
  return {conclude(std::move(evidence.slow), job), std::move(evidence.breakdown), std::move(evidence.late)};
}

}  // namespace hccl_diag::collectives
