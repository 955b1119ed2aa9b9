#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/culprit_causes.hpp"
#include "analysis/slow/slow_output.hpp"
#include "io/output/human.hpp"
#include "job/team/exchanges.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_stalls_listed = 3;

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

class Wording {
 public:
  Wording(const SlowAnalysis& slow, const Job& job) : slow_(slow), job_(job) {}

  SlowWords words() const {
    std::vector<std::string> all;
    const bool link_first = slow_.verdict == SlowVerdict::slow_link;
    if (link_first) all.push_back(slow_links());
    if (!culprits().empty()) {
      all.push_back(stragglers());
      std::ranges::move(describe_causes(slow_, job_), std::back_inserter(all));
    }
    if (!link_first && !slow_.links.slow.empty()) all.push_back(slow_links());
    if (slow_.verdict == SlowVerdict::healthy) all.push_back(healthy());
    if (slow_.verdict == SlowVerdict::unknown) all.push_back(unknown());
    if (slow_.slowdown) all.push_back(slowdown(*slow_.slowdown));
    add_lesser_findings(all);
    return {all[0], {all.begin() + 1, all.end()}, caveats()};
  }

 private:
  const std::vector<Straggler>& culprits() const { return slow_.stragglers.culprits; }

  std::string moment(Time time) const {
    const auto since_start = static_cast<double>(std::max<std::int64_t>(0, elapsed(job_.ranks[0].period.begin, time)));
    return fmt::format("{} (+{})", format_date_time(time), format_duration(since_start));
  }

  std::string share(double cost) const {
    return fmt::format("{} of {} ({})", format_duration(cost), format_duration(slow_.span()),
                       format_percent(cost / slow_.span()));
  }

  std::string stragglers() const {
    std::vector<Rank> ranks;
    std::set<std::string_view> hosts;
    for (const Straggler& culprit : culprits()) {
      ranks.push_back(job_.ranks[culprit.place].rank);
      hosts.insert(job_.ranks[culprit.place].host);
    }
    std::string who = capitalised(format_ranks(ranks));
    if (hosts.size() == 1 && !hosts.begin()->empty()) who += fmt::format(" on {}", *hosts.begin());
    const Straggler& worst = culprits()[0];
    const std::string cost = (slow_.from_launch_gaps ? "up to " : "") + share(worst.cost);
    if (ranks.size() > 1) return fmt::format("{} are slow: the worst, rank {}, cost the job {}.", who, ranks[0], cost);
    if (!worst.once) return fmt::format("{} is slow: it cost the job {}.", who, cost);
    return fmt::format("{} stalled at {}: it cost the job {}.", who, moment(slow_.rounds.period(worst.rounds).begin),
                       cost);
  }

  std::string slow_links() const {
    const std::vector<SlowLink>& links = slow_.links.slow;
    const SlowLink& worst = links[0];
    std::string text = fmt::format("{} {} is slow: {} where others reach {}, which added {} of transfer time.",
                                   worst.comm ? "A link within" : "The link", describe_route(worst, job_),
                                   format_bandwidth(worst.bandwidth), format_bandwidth(worst.usual_bandwidth),
                                   format_duration(worst.cost));
    if (links.size() == 1) return text;
    text += fmt::format(" So {} {} more", links.size() == 2 ? "is" : "are", links.size() - 1);
    const std::vector<Rank> common = ranks_on_all(links);
    return text + (common.empty() || common.size() > 2 ? "." : fmt::format("; all touch {}.", format_ranks(common)));
  }

  std::vector<Rank> ranks_on_all(const std::vector<SlowLink>& links) const {
    const auto ranks_of = [&](const SlowLink& link) {
      return link.comm ? job_.communicators[*link.comm].members : std::vector{link.from, link.to};
    };
    std::vector<Rank> common = ranks_of(links[0]);
    for (const SlowLink& link : links) {
      const std::vector<Rank> ranks = ranks_of(link);
      std::erase_if(common, [&](Rank rank) { return rank == no_rank || std::ranges::count(ranks, rank) == 0; });
    }
    return common;
  }

  std::string healthy() const {
    std::string text =
        fmt::format("No {} is holding the job back", slow_.links.traffic.empty() ? "rank" : "rank or link");
    if (slow_.from_launch_gaps) text = "No host launches its ops late";
    if (slow_.known_share < 0.9)
      text += fmt::format(", in the {} of the job that the data covers", format_percent(slow_.known_share));
    return text + (slow_.from_launch_gaps ? "; the devices were not observed." : ".");
  }

  std::string unknown() const {
    if (job_.ranks.size() < 2) return "Cannot tell: a rank can only be slow beside others, and the data has one.";
    if (slow_.known_share == 0) return "Cannot tell: there is no stretch of time with ops from two ranks.";
    if (job_.missing_ranks.empty() && job_.ranks.size() < job_.world_size) {
      return fmt::format(
          "Cannot tell: none of the {} asked for stands out, but the cause may lie with one of the others.",
          counted(job_.ranks.size(), "rank"));
    }
    if (job_.missing_ranks.empty()) {
      return fmt::format("Cannot tell: no rank stands out, but the data covers only {} of the job.",
                         format_percent(slow_.known_share));
    }
    return fmt::format("Cannot tell: none of the {} with data stands out, but the cause may lie with {}.",
                       counted(job_.ranks.size(), "rank"), format_ranks(job_.missing_ranks));
  }

  std::string slowdown(const Slowdown& change) const {
    const std::vector<StepTime>& steps = slow_.steps.times;
    std::string text = fmt::format("Steps went from {} to {} at {}step {}, {}", format_duration(change.before),
                                   format_duration(change.during), slow_.steps.inferred ? "inferred " : "",
                                   steps[change.first].number, moment(steps[change.first].period.begin));
    if (!change.lasts) text += fmt::format(", until step {}", steps[change.last].number);
    if (!slow_.slowdown_culprits.empty()) return text + ", because of " + format_ranks(slow_.slowdown_culprits) + ".";
    return text + (slow_.links.slow.empty() ? ", through no single rank." : ".");
  }

  void add_lesser_findings(std::vector<std::string>& findings) const {
    if (!slow_.victims.empty()) {
      const bool one = slow_.victims.size() == 1;
      findings.push_back(fmt::format("{} {} late too, but only because {} had waited.",
                                     capitalised(format_ranks(slow_.victims)), one ? "was" : "were",
                                     one ? "it" : "they"));
    }
    if (!slow_.crowded_out.empty()) {
      findings.push_back(
          fmt::format("{} lost time waiting for a CPU, but on a crowded host where all ranks wait for one.",
                      capitalised(format_ranks(slow_.crowded_out))));
    }
    if (slow_.imbalance) {
      findings.push_back(fmt::format("{} have another role than the rest, and work {:.2f} times as long.",
                                     capitalised(format_ranks(slow_.imbalance->ranks)), slow_.imbalance->ratio));
    }
    const std::vector<Straggler>& stalls = slow_.stragglers.stalls;
    for (const Straggler& stall : std::span(stalls).first(std::min(stalls.size(), most_stalls_listed))) {
      findings.push_back(fmt::format("Rank {} held the others up once or twice, for {} from {}.",
                                     job_.ranks[stall.place].rank, format_duration(stall.cost),
                                     moment(slow_.rounds.period(stall.rounds).begin)));
    }
  }

  std::vector<std::string> caveats() const {
    std::vector<std::string> caveats = caveats_of(job_);
    if (slow_.from_launch_gaps && slow_.known_share > 0) {
      caveats.emplace_back(
          "The verdict compares the gaps between launches. They show a late host, but not a slow device or link.");
    }
    const auto ends_inside_op = [](const RankRecord& rank) {
      return std::ranges::any_of(rank.memberships, [](const Membership& member) {
        return !member.collectives.empty() && member.collectives.back().state == CallState::open;
      });
    };
    const auto stuck_ranks = sum_over_team(*job_.team, std::ranges::count_if(job_.ranks, ends_inside_op));
    if (job_.window.end == end_of_time && stuck_ranks != 0) {
      caveats.emplace_back("The data ends inside an op. If the job is stuck, `hccl-diag hang` says why.");
    }
    return caveats;
  }

  const SlowAnalysis& slow_;
  const Job& job_;
};

}  // namespace

SlowWords put_into_words(const SlowAnalysis& slow, const Job& job) { return Wording(slow, job).words(); }

std::string describe_route(const SlowLink& link, const Job& job) {
  if (link.comm) {
    std::vector<Rank> members = job.communicators[*link.comm].members;
    std::erase(members, no_rank);
    return fmt::format("{} ({})", job.communicators[*link.comm].name, format_ranks(members));
  }
  const std::string kind = link.link == Link::unknown ? "" : fmt::format(" ({})", name_of(link.link));
  return fmt::format("rank {} -> rank {}{}", link.from, link.to, kind);
}

}  // namespace hccl_diag::collectives
