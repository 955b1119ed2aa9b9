#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/significance.hpp"
#include "analysis/slow/slow_output.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_described = 3;

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

template <class T>
std::span<const T> first_few(const std::vector<T>& all) {
  return std::span(all).first(std::min(all.size(), most_described));
}

class Wording {
 public:
  Wording(const SlowAnalysis& slow, const Job& job) : slow_(slow), job_(job) {}

  SlowWords words() && {
    if (slow_.verdict == SlowVerdict::healthy) say(healthy());
    if (slow_.verdict == SlowVerdict::unknown) say(unknown());
    std::set<Finding::Kind> described;
    for (const Finding& finding : slow_.findings) {
      const Finding::Kind kind = finding.kind == Finding::Kind::host ? Finding::Kind::rank : finding.kind;
      if (!described.insert(kind).second) continue;
      if (kind == Finding::Kind::rank) describe_culprits();
      if (kind == Finding::Kind::link) say(slow_links());
      if (kind == Finding::Kind::stage) say(heavy_stage(finding));
      if (kind == Finding::Kind::uneven_work) say(uneven_work(finding));
    }
    if (slow_.slowdown) say(slowdown(*slow_.slowdown));
    if (!slow_.findings.empty()) say(advice(slow_.findings[0]));
    describe_lesser_findings();
    return {sentences_[0], {sentences_.begin() + 1, sentences_.end()}, caveats()};
  }

 private:
  void say(std::string sentence) { sentences_.push_back(std::move(sentence)); }

  std::string moment(Time time) const {
    const auto since_start = static_cast<double>(std::max<std::int64_t>(0, elapsed(job_.ranks[0].period.begin, time)));
    return fmt::format("{} (+{})", format_date_time(time), format_duration(since_start));
  }

  std::string share(double cost) const {
    return fmt::format("{} of {} ({})", format_duration(cost), format_duration(slow_.span),
                       format_percent(cost / slow_.span));
  }

  void describe_culprits() {
    std::vector<Rank> ranks;
    std::set<std::string_view> hosts;
    for (const Straggler& culprit : slow_.culprits) {
      ranks.push_back(culprit.rank);
      hosts.insert(job_.find_rank(culprit.rank)->host);
    }
    std::string who = capitalised(format_ranks(ranks));
    if (hosts.size() == 1 && !hosts.begin()->empty()) who += fmt::format(" on {}", *hosts.begin());
    const Straggler& worst = slow_.culprits[0];
    if (ranks.size() > 1 && worst.together.size() >= ranks.size()) {
      say(fmt::format("{} are slow together: they cost the job {}.", who, share(worst.cost)));
    } else if (ranks.size() > 1) {
      say(fmt::format("{} are slow: the worst, {}, cost the job {}.", who, format_ranks(worst.together),
                      share(worst.cost)));
    } else if (worst.once) {
      say(fmt::format("{} stalled at {}: it cost the job {}.", who, moment(worst.period.begin), share(worst.cost)));
    } else {
      say(fmt::format("{} is slow: it cost the job {}.", who, share(worst.cost)));
    }

    for (const Straggler& culprit : first_few(slow_.culprits)) {
      describe_cause(culprit);
      if (!culprit.kernels.empty()) say(describe_slow_kernels(culprit.rank, culprit.kernels));
    }
    std::map<std::string_view, std::vector<Rank>> others;
    for (const Straggler& culprit : std::span(slow_.culprits).subspan(first_few(slow_.culprits).size())) {
      others[cause_in_words(culprit)].push_back(culprit.rank);
    }
    for (const auto& [cause, of_cause] : others)
      say(fmt::format("The cause for {}: {}.", format_ranks(of_cause), cause));
  }

  void describe_cause(const Straggler& culprit) {
    if (culprit.where == Where::card) {
      return say(
          fmt::format("The card of rank {} is slow: its host launched the ops in time, and the card took {} longer "
                      "than its peers to reach them.",
                      culprit.rank, format_duration(culprit.excess)));
    }
    if (culprit.where == Where::host && slow_.basis == TakenAt::card) {
      say(fmt::format("The host of rank {} is slow: its card sat idle until the host had launched the next op.",
                      culprit.rank));
    }
    if (culprit.in_python) {
      say(fmt::format("Rank {} {}", culprit.rank, describe(*culprit.in_python)));
      if (culprit.in_python->kind == ExcessTime::Kind::garbage_collection) return;
    }
    if (culprit.cause.has_samples) {
      say(fmt::format("Rank {} {}", culprit.rank, culprit.cause.describe()));
    } else if (&culprit == slow_.culprits.data() && !culprit.in_python && culprit.kernels.empty()) {
      say("The cause is unknown: the data has no samples of host counters, which `hccl-diag record` takes.");
    }
  }

  std::string slow_links() const {
    const std::vector<SlowLink>& links = slow_.links.slow;
    const SlowLink& worst = links[0];
    std::string text =
        fmt::format("{} {} is slow: {} where others reach {}, which cost the job {}.",
                    worst.route.comm.empty() ? "The link" : "A link within", describe_route(worst),
                    format_bandwidth(worst.bandwidth), format_bandwidth(worst.usual_bandwidth), share(worst.cost));
    if (links.size() == 1) return text;
    text += fmt::format(" So {} {} more", links.size() == 2 ? "is" : "are", links.size() - 1);
    std::vector<Rank> common = worst.ranks;
    for (const SlowLink& link : links)
      std::erase_if(common, [&](Rank rank) { return std::ranges::count(link.ranks, rank) == 0; });
    return text + (common.empty() || common.size() > 2 ? "." : fmt::format("; all touch {}.", format_ranks(common)));
  }

  std::string heavy_stage(const Finding& finding) const {
    const bool one = finding.ranks.size() == 1;
    return fmt::format(
        "The stage of {} has more work than the others, which cost the job {}.{}", format_ranks(finding.ranks),
        share(finding.gain),
        one ? " No other rank has that stage, so the data cannot tell more work from a slower rank." : "");
  }

  std::string uneven_work(const Finding& finding) const {
    if (finding.ranks.empty())
      return fmt::format("Work is uneven: ranks take turns at keeping the others waiting, which cost the job {}.",
                         share(finding.gain));
    return fmt::format("Work is uneven: {} take longer than the few others, which cost the job {}.",
                       format_ranks(finding.ranks), share(finding.gain));
  }

  std::string advice(const Finding& finding) const {
    const std::array<std::string, 5> fixes = {
        fmt::format("make {} work like the others", format_ranks(finding.ranks)),
        fmt::format("repair or replace the host of {}", format_ranks(finding.ranks)),
        slow_.links.slow.empty() ? "" : "repair " + describe_route(slow_.links.slow[0]),
        fmt::format("give {} as little work as the other stages", format_ranks(finding.ranks)),
        "even out each step's work, such as its sequence lengths or its garbage collections"};
    return fmt::format("Fix this first: {}. The job would then run {:.2f} times as fast.",
                       fixes.at(static_cast<std::size_t>(finding.kind)),
                       slow_.span / std::max(slow_.span - finding.gain, 1.0));
  }

  std::string healthy() const {
    std::string text =
        fmt::format("No {} is holding the job back", slow_.links.traffic.empty() ? "rank" : "rank or link");
    if (slow_.known_share() < 0.9)
      text += fmt::format(", in the {} of the job that the data covers", format_percent(slow_.known_share()));
    return text + ".";
  }

  std::string unknown() const {
    if (job_.ranks.size() < 2) return "Cannot tell: a rank can only be slow beside others, and the data has one.";
    if (slow_.known == 0) return "Cannot tell: there is no stretch of time with ops from two ranks.";
    if (slow_.has_unmatched_calls) return "Cannot tell: some calls are not matched, so their waiting is unknown.";
    if (!slow_.suspects.empty() && slow_.has_launch_times_only()) {
      return fmt::format(
          "Suspect: {} launched ops later than the others. That is no proof, since a host may have been waiting for "
          "its card.",
          format_ranks(slow_.suspects));
    }
    if (!job_.missing_ranks.empty()) {
      return fmt::format("Cannot tell: none of the {} with data stands out, but the cause may lie with {}.",
                         counted(job_.ranks.size(), "rank"), format_ranks(job_.missing_ranks));
    }
    if (job_.ranks.size() < job_.world_size) {
      return fmt::format(
          "Cannot tell: none of the {} asked for stands out, but the cause may lie with one of the others.",
          counted(job_.ranks.size(), "rank"));
    }
    if (slow_.has_launch_times_only())
      return "Cannot tell: no host launches its ops late, but the devices were not observed.";
    if (slow_.known_share() < least_known_share) {
      return fmt::format("Cannot tell: no rank stands out, but the data covers only {} of the job.",
                         format_percent(slow_.known_share()));
    }
    return "Cannot tell: no rank stands out, but the recorded ops do not explain how long the job took.";
  }

  std::string slowdown(const Slowdown& change) const {
    const std::vector<StepTime>& steps = slow_.steps.times;
    std::string text = fmt::format("Steps went from {} to {} at {}step {}, {}", format_duration(change.before),
                                   format_duration(change.during), slow_.steps.inferred ? "inferred " : "",
                                   steps[change.first].number, moment(steps[change.first].period.begin));
    if (!change.lasts) text += fmt::format(", until step {}", steps[change.last].number);
    if (!slow_.slowdown_culprits.empty()) return text + ", because of " + format_ranks(slow_.slowdown_culprits) + ".";
    return text + (slow_.links.slow.empty() && !slow_.has_launch_times_only() ? ", through no single rank." : ".");
  }

  void describe_lesser_findings() {
    if (!slow_.victims.empty()) {
      const bool one = slow_.victims.size() == 1;
      say(fmt::format("{} {} late too, but only because {} had waited.", capitalised(format_ranks(slow_.victims)),
                      one ? "was" : "were", one ? "it" : "they"));
    }
    if (!slow_.crowded_out.empty()) {
      say(fmt::format("{} lost time waiting for a CPU, but on a crowded host where all ranks wait for one.",
                      capitalised(format_ranks(slow_.crowded_out))));
    }
    if (slow_.is_crowded) {
      say(
          fmt::format("The host has too few cores: each rank's work waited about {} for one, and so the ranks wait for "
                      "each other too.",
                      format_duration(slow_.imbalances.crowding)));
    }
    for (const Straggler& masked : first_few(slow_.masked)) {
      say(
          fmt::format("Rank {} worked {} longer than its peers, but fixing it alone wins only {}: the job waits for "
                      "others meanwhile.",
                      masked.rank, format_duration(masked.excess), format_duration(masked.cost)));
    }
    for (const Straggler& stall : first_few(slow_.stalls)) {
      say(fmt::format("Rank {} held the others up once or twice, for {} from {}.", stall.rank,
                      format_duration(stall.cost), moment(stall.period.begin)));
    }
  }

  std::vector<std::string> caveats() const {
    std::vector<std::string> caveats = caveats_of(job_);
    if (slow_.has_launch_times_only() && slow_.known > 0) {
      caveats.emplace_back(
          "Launch times give no culprit and no cost. Card times would settle it: `hccl-diag record` takes them for "
          "every op, "
          "unless --completion is 0 or samples, and a profiler's trace has them too.");
    }
    if (slow_.has_launch_times_only() && !slow_.clock_error) {
      caveats.emplace_back(
          "Launch times cannot align the hosts' clocks, so a rank that is late after every wait for its card does not "
          "show.");
    }
    if (slow_.replay_error() > largest_replay_error) {
      caveats.push_back(fmt::format(
          "The unchanged replay is {} from the recording, so ranks wait for something that was not recorded, "
          "and gains may be off by as much.",
          format_percent(slow_.replay_error())));
    }
    if (job_.window.end == end_of_time && slow_.ends_inside_op) {
      caveats.emplace_back("The data ends inside an op. If the job is stuck, `hccl-diag hang` says why.");
    }
    return caveats;
  }

  const SlowAnalysis& slow_;
  const Job& job_;
  std::vector<std::string> sentences_;
};

}  // namespace

SlowWords put_into_words(const SlowAnalysis& slow, const Job& job) { return Wording(slow, job).words(); }

std::string_view name_of_cause(const Straggler& culprit) {
  const bool collects = culprit.in_python && culprit.in_python->kind == ExcessTime::Kind::garbage_collection;
  return collects ? "garbage_collection" : name_of(culprit.cause.cause);
}

std::string_view cause_in_words(const Straggler& culprit) {
  return culprit.where == Where::card ? "slow card" : name_of_cause(culprit);
}

std::string describe_route(const SlowLink& link) {
  if (!link.route.comm.empty()) return fmt::format("{} ({})", link.route.comm, format_ranks(link.ranks));
  const std::string kind = link.route.link == Link::unknown ? "" : fmt::format(" ({})", name_of(link.route.link));
  return fmt::format("rank {} -> rank {}{}", link.route.from, link.route.to, kind);
}

}  // namespace hccl_diag::collectives
