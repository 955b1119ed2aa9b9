#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/output/utf8.hpp"
#include "live/watch/watch_output.hpp"

namespace hccl_diag::collectives::watch {
namespace {

/// `,NAME="VALUE"`
std::string further_label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (const char c : valid_utf8(value)) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return fmt::format(",{}=\"{}\"", name, escaped);
}

class Exposition {
 public:
  explicit Exposition(std::string_view capture) : common_label_(further_label("capture", capture).substr(1)) {}

  /// Begins a metric. By Prometheus's convention, the name of a counter ends in "_total".
  Exposition& metric(std::string_view name, std::string_view help) {
    name_ = fmt::format("hccl_diag_{}", name);
    text_ +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }

  void sample(auto value, std::string_view labels = {}) {
    text_ += fmt::format("{}{{{}{}}} {}\n", name_, common_label_, labels, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string common_label_;
  std::string name_;
  std::string text_;
};

void expose_verdict(Exposition& out, const hang::Diagnosis& diagnosis) {
  using hang::Verdict;
  out.metric("verdict", "1 for the verdict in force, and 0 for the others.");
  for (const Verdict verdict : {Verdict::healthy, Verdict::unknown, Verdict::hang, Verdict::mismatch}) {
    out.sample(verdict == diagnosis.verdict ? 1 : 0, further_label("verdict", hang::name_of(verdict)));
  }
  out.metric("culprits", "Ranks that are blamed.").sample(diagnosis.culprits.size());
  out.metric("culprit", fmt::format("1 for each of the first {} ranks that are blamed.", max_culprit_series));
  for (std::size_t at = 0; at < std::min(diagnosis.culprits.size(), max_culprit_series); ++at) {
    const hang::Culprit& culprit = diagnosis.culprits[at];
    out.sample(1, further_label("rank", std::to_string(culprit.rank)) + further_label("host", culprit.host) +
                      further_label("state", hang::name_of(culprit.condition)));
  }
}

void expose_ranks(Exposition& out, const std::vector<RankStatus>& ranks) {
  out.metric("ranks", "Ranks in each state.");
  for (std::size_t state = 0; state < rank_state_names.size(); ++state) {
    out.sample(std::ranges::count(ranks, static_cast<RankState>(state), &RankStatus::state),
               further_label("state", rank_state_names[state]));
  }
  out.metric("ranks_not_capturing", "Ranks whose capture level is off.")
      .sample(std::ranges::count(ranks, CaptureLevel::off, &RankStatus::level));

  Time quiet = 0;
  std::uint64_t calls = 0;
  for (const RankStatus& rank : ranks) {
    quiet = std::max(quiet, rank.quiet);
    calls += rank.calls;
  }
  out.metric("longest_quiet_seconds", "The longest time for which a rank has made no progress.")
      .sample(static_cast<double>(quiet) / second);
  out.metric("calls_total", "Calls that all ranks have begun in this attempt.").sample(calls);
}

std::uint64_t lost_by_all(const Job& job) {
  std::set<std::string_view> processes;
  std::uint64_t lost = 0;
  for (const RankRecord& rank : job.ranks) lost += processes.insert(rank.source).second ? rank.lost() : 0;
  return lost;
}

}  // namespace

std::string prometheus_text(const Status& status, std::string_view capture, Time now) {
  Exposition out(capture);
  expose_verdict(out, status.diagnosis);
  expose_ranks(out, status.ranks);
  out.metric("lost_events_total", "Calls and events of this attempt that could not be recorded.")
      .sample(lost_by_all(status.job));
  out.metric("attempt", "Which start of the job this is, from 1.").sample(status.job.attempt);
  out.metric("last_look_timestamp_seconds", "When this file was written.").sample(now / second);
  return out.text();
}

}  // namespace hccl_diag::collectives::watch
