#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/hang/reports/causes.hpp"
#include "analysis/hang/reports/reported_graph.hpp"

namespace hccl_diag::collectives::hang {
namespace {

class WaitFollower {
 public:
  explicit WaitFollower(const ReportIndex& index) : index_(index), graph_(index) {
    Processes waiters;
    for (const Report* wait : graph_.waits()) {
      waiters.push_back(wait->by);
      for (const ProcessIndex other : wait->others) named_by_[other].push_back(wait);
    }
    for (const std::vector<Digraph::Node>& end : graph_.edges().dead_ends_from(waiters)) {
      Processes processes = end;
      std::erase_if(processes, [&](Digraph::Node node) { return !graph_.is_process(node); });
      if (end.size() > 1 && cycle_.empty()) cycle_ = processes;
      if (end.size() == 1 && !processes.empty()) (index.process(end[0]).has_data ? silent_ : unseen_).push_back(end[0]);
    }
    make_set(silent_);
    make_set(unseen_);
  }

  std::optional<Cause> follow() {
    if (graph_.waits().empty()) return std::nullopt;
    for (const auto& [comm, collective] : graph_.collectives()) {
      if (auto mismatch = compare_ops(index_, collective.waits, collective.awaited.empty())) return mismatch;
    }
    if (const Processes culprits = find_culprits(); !culprits.empty()) return blame(culprits);
    // Without a timeout, ranks that are inside one op may just be running.
    if (!index_.has_timeouts() && silent_.empty() && unseen_.empty()) return std::nullopt;
    if (auto late = find_late_rank()) return late;
    if (!silent_.empty() || !unseen_.empty()) return suspect_the_ends();
    return cycle_.empty() ? explain_full_op() : explain_cycle();
  }

 private:
  std::size_t times_named(ProcessIndex process) const {
    return named_by_.contains(process) ? named_by_.at(process).size() : 0;
  }

  template <class Predicate>
  static Processes those_of(Processes processes, Predicate is_kept) {
    std::erase_if(processes, [&](ProcessIndex process) { return !is_kept(process); });
    return processes;
  }

  /// The root lists who did not join. One without logs may be waiting elsewhere, unless this is the first communicator.
  bool did_not_join(ProcessIndex process) const {
    return times_named(process) != 0 && std::ranges::any_of(named_by_.at(process), [&](const Report* wait) {
             return wait->kind == Report::Kind::creation_timeout &&
                    (index_.process(process).has_data ||
                     (wait->op.comm && index_.all().comms[*wait->op.comm].is_world));
           });
  }

  const Report* error_of(ProcessIndex process) const {
    const auto error = std::ranges::find_if(index_.by(process), [&](const Report* report) {
      const bool is_early = report->time + notice_within < index_.first_timeout() && !index_.is_past(report->time);
      return report->is_error() || report->kind == Report::Kind::death ||
             (report->kind == Report::Kind::other_error && is_early);
    });
    return error != index_.by(process).end() ? *error : nullptr;
  }

  /// A victim is silent too if the launcher killed it before its timeout. So of several, each needs more against it.
  Processes find_culprits() const {
    Processes ends = silent_;
    ends.insert(ends.end(), unseen_.begin(), unseen_.end());
    if (Processes absent = those_of(ends, [&](ProcessIndex one) { return did_not_join(one); }); !absent.empty())
      return absent;
    Processes behind = those_of(silent_, [&](ProcessIndex one) { return graph_.lag_of(one) != nullptr; });
    const auto is_by_card = [&](ProcessIndex one) { return graph_.lag_of(one)->kind == Report::Kind::past_op; };
    if (behind.size() == 1 || (!behind.empty() && std::ranges::all_of(behind, is_by_card))) return behind;
    if (!index_.has_timeouts()) return {};
    if (Processes failed = those_of(silent_, [&](ProcessIndex one) { return error_of(one) != nullptr; });
        failed.size() == 1)
      return failed;

    const Processes named = those_of(silent_, [&](ProcessIndex one) { return times_named(one) != 0; });
    const Processes& unmatched = named.size() == 1 && times_named(named[0]) > 1 ? named : silent_;
    const bool is_unseen_named = std::ranges::any_of(unseen_, [&](ProcessIndex one) { return times_named(one) != 0; });
    const bool is_clear =
        unmatched.size() == 1 && !index_.process(unmatched[0]).is_damaged && (!named.empty() || !is_unseen_named);
    return is_clear ? unmatched : Processes();
  }

  /// The waits that lead to `ends`, the nearest first.
  ReportList waits_for(const Processes& ends) const {
    const std::vector<std::uint32_t> distances = graph_.edges().reversed().distances_from(ends);
    ReportList waits = graph_.waits();
    std::ranges::stable_sort(waits, {}, [&](const Report* wait) {
      const bool names_one = std::ranges::find_first_of(wait->others, ends) != wait->others.end();
      return std::pair(distances[wait->by] == 0 ? Digraph::unreachable : distances[wait->by], !names_one);
    });
    return waits;
  }

  std::string what_is_awaited(const Report& wait) const {
    if (wait.kind == Report::Kind::link_timeout) return "set up its links";
    if (wait.kind != Report::Kind::creation_timeout)
      return (is_point_to_point(wait.op.kind) ? "answered " : "entered ") + index_.name_of(wait.op);
    return "joined " + (wait.op.comm ? index_.all().comms[*wait.op.comm].name : "a communicator");
  }

  Cause blame(const Processes& culprits) const {
    Cause cause{.culprits = culprits, .evidence = waits_for(culprits)};
    cause.suspects = those_of(unseen_, [&](ProcessIndex one) {
      return times_named(one) != 0 && named_by_.at(one).front()->kind != Report::Kind::op_timeout;
    });
    const ProcessIndex first = culprits.front();
    const Report* own = error_of(first);
    const Report* lag = graph_.lag_of(first);
    std::string predicate = "never " + what_is_awaited(*cause.evidence.front());
    if (const Report* unreachable = index_.first_of(first, Report::Kind::unreachable_root)) {
      own = unreachable;
      cause.condition = Condition::link_failed;
      predicate = "could not reach the root, and so " + predicate;
    } else if (own != nullptr && own->kind != Report::Kind::other_error) {
      cause.condition = own->kind == Report::Kind::death        ? Condition::died
                        : own->kind == Report::Kind::card_fault ? Condition::card_failed
                                                                : Condition::failed;
      predicate = fmt::format("{} ({}), and {}", own->kind == Report::Kind::death ? "died" : "failed",
                              own->detail.empty() ? "in a copy" : own->detail, predicate);
    } else if (lag != nullptr && (lag->is_timeout() || lag->kind == Report::Kind::inside_op)) {
      cause.condition = Condition::never_finished;
      predicate = fmt::format("never finished {}, which the others are past", index_.name_of(lag->op));
    } else if (!index_.process(first).has_data) {
      cause.condition = Condition::no_data;
    }
    for (const Report* report : {lag, own}) {
      if (report != nullptr) cause.evidence.insert(cause.evidence.begin(), report);
    }
    cause.sentence = fmt::format("{} {}", index_.name_of(culprits), predicate);
    return cause;
  }

  /// One that timed out a whole timeout after another had arrived only when that one had given up.
  std::optional<Cause> find_late_rank() const {
    for (const auto& [comm, collective] : graph_.collectives()) {
      ReportList waits = collective.waits;
      std::erase_if(waits, [](const Report* wait) { return wait->time == 0; });
      std::ranges::stable_sort(waits, {}, &Report::time);
      if (waits.size() < 2 || waits.back()->time <= waits.front()->time + index_.all().op_timeout) continue;
      Cause cause{
          .condition = Condition::late, .culprits = {waits.back()->by}, .evidence = {waits.back(), waits.front()}};
      for (const Report* wait : waits) {
        if (wait != waits.back() && wait->time > waits.front()->time + index_.all().op_timeout)
          cause.suspects.push_back(wait->by);
      }
      // Several may just be of a host with another clock.
      if (!cause.suspects.empty()) cause.suspects.push_back(std::exchange(cause.culprits, {}).front());
      cause.sentence = fmt::format("{} reached {} only after the others had timed out{}",
                                   index_.name_of(cause.suspects.empty() ? cause.culprits : cause.suspects),
                                   index_.name_of(waits.back()->op),
                                   cause.suspects.empty() ? "" : ", unless the hosts' clocks differ");
      return cause;
    }
    return std::nullopt;
  }

  Cause suspect_the_ends() const {
    Cause cause{.verdict = index_.has_timeouts() ? Verdict::hang : Verdict::unknown, .suspects = silent_};
    cause.suspects.insert(cause.suspects.end(), unseen_.begin(), unseen_.end());
    cause.evidence = waits_for(cause.suspects);
    std::vector<std::string> parts;
    if (!unseen_.empty()) parts.push_back(index_.name_of(unseen_) + ", whose logs are missing");
    if (!silent_.empty())
      parts.push_back(index_.name_of(silent_) + ", whose logs show no timeout but may have ended before it");
    cause.sentence =
        fmt::format("the waits lead to {}. That is too little to name a culprit", fmt::join(parts, ", and to "));
    return cause;
  }

  Cause explain_cycle() const {
    Cause cause{.condition = Condition::deadlocked, .suspects = cycle_, .cycle = cycle_};
    std::ranges::copy_if(graph_.waits(), std::back_inserter(cause.evidence),
                         [&](const Report* wait) { return std::ranges::binary_search(cycle_, wait->by); });
    const Report& first = *cause.evidence.front();
    const auto is_like_first = [&](const Report* wait) {
      return wait->kind == first.kind && wait->op.comm == first.op.comm;
    };
    if (first.kind == Report::Kind::link_timeout && std::ranges::all_of(cause.evidence, is_like_first)) {
      if (auto mismatch = first.op.comm ? compare_ops(index_, cause.evidence, true) : std::nullopt) return *mismatch;
      cause.sentence =
          index_.name_of(cycle_) + " could not set up links to each other, which points at the network between them";
      return cause;
    }
    cause.sentence = index_.name_of(cycle_) + " wait for each other";
    for (const auto& [comm, collective] : graph_.collectives()) {
      const Processes odd =
          those_of(collective.awaited, [&](ProcessIndex one) { return std::ranges::binary_search(cycle_, one); });
      const auto is_in_cycle = [&](const Report* wait) { return std::ranges::binary_search(cycle_, wait->by); };
      const auto together = std::ranges::count_if(collective.waits, is_in_cycle);
      if (odd.size() != 1 || together < 2 || together + 1 != std::ssize(cycle_)) continue;
      cause.culprits = odd;
      cause.sentence =
          fmt::format("{} waits elsewhere while the others wait for it in {}, which closes a cycle of waits",
                      index_.name_of(odd), index_.name_of(collective.waits.front()->op));
      cause.suspects.clear();
    }
    return cause;
  }

  Cause explain_full_op() const {
    Cause cause{.sentence = "ranks timed out, and the logs do not say whom they waited for",
                .evidence = graph_.waits()};
    for (const auto& [comm, collective] : graph_.collectives()) {
      if (collective.waits.size() < std::max(index_.all().comms[comm].size, 2U)) continue;
      cause.evidence = collective.waits;
      cause.sentence = fmt::format(
          "every member timed out in {}, and the logs show no difference between their calls. "
          "The fault may lie in a card or a link",
          index_.name_of(collective.waits.front()->op));
    }
    return cause;
  }

  const ReportIndex& index_;
  ReportedGraph graph_;
  std::map<ProcessIndex, ReportList> named_by_;
  Processes silent_;  ///< Awaited, with logs that show no wait.
  Processes unseen_;  ///< Awaited, without logs.
  Processes cycle_;
};

}  // namespace

std::optional<Cause> follow_reported_waits(const ReportIndex& index) { return WaitFollower(index).follow(); }

}  // namespace hccl_diag::collectives::hang
