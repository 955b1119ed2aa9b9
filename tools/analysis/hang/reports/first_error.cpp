#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/hang/reports/causes.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// Events that lie closer than this have no order that can be trusted. It is also the period of HCCL's heartbeat.
constexpr Time simultaneous_within = second;

bool is_within(const Report& first, const Report& later, Time span) { return later.time <= first.time + span; }
bool is_own(const Report* report) {
  return report->kind == Report::Kind::card_fault || report->kind == Report::Kind::own_error;
}

Cause cause_of_own_errors(const ReportIndex& index, const ReportList& errors) {
  const Report& first = *errors.front();
  const bool is_card = first.kind == Report::Kind::card_fault;
  Cause cause{.condition = is_card ? Condition::card_failed : Condition::failed, .evidence = errors, .is_stated = true};
  for (const Report* error : errors) {
    const bool is_first = error->kind == first.kind && (error->time != 0 || first.time == 0) &&
                          is_within(first, *error, simultaneous_within);
    (is_first ? cause.culprits : cause.suspects).push_back(error->by);
  }
  make_set(cause.culprits);
  cause.sentence = fmt::format(fmt::runtime(is_card ? "the card of {} failed first: {}" : "{} failed first, with {}"),
                               index.name_of(cause.culprits), first.detail);
  return cause;
}

/// The report which shows that `process` ended near the time of `error`, or null.
const Report* sign_of_end(const ReportIndex& index, ProcessIndex process, const Report& error) {
  if (index.first_timeout_of(process) != nullptr || std::ranges::any_of(index.by(process), &Report::is_error))
    return nullptr;
  for (const Report& report : index.all().reports) {
    const bool is_lost = report.kind == Report::Kind::heartbeat_lost && report.others == Processes{process};
    if (is_lost && is_within(error, report, notice_within) && !index.is_past(report.time)) return &report;
  }
  return index.first_of(process, Report::Kind::death);
}

/// A transfer has two ends, and fails on the sound one too.
Cause cause_of_transfer_errors(const ReportIndex& index, const ReportList& errors) {
  const Report& first = *errors.front();
  const std::string what = first.kind == Report::Kind::copy_error ? "a failed copy" : first.detail;
  Cause cause{.condition = Condition::link_failed, .evidence = errors, .is_stated = true};
  std::map<ProcessIndex, std::set<ProcessIndex>> partners;
  for (const Report* error : errors) {
    for (const ProcessIndex other : error->others) {
      partners[other].insert(error->by);
      partners[error->by].insert(other);
    }
    if (is_within(first, *error, simultaneous_within)) cause.culprits.push_back(error->by);
  }
  make_set(cause.culprits);
  if (const Report* end = first.others.empty() ? nullptr : sign_of_end(index, first.others.front(), first)) {
    cause.condition = Condition::died_or_frozen;
    cause.culprits = {first.others.front()};
    cause.evidence.insert(cause.evidence.begin(), end);
    cause.sentence = fmt::format("{} went silent, which gave {} {}", index.name_of(cause.culprits),
                                 index.name_of(Processes{first.by}), what);
    return cause;
  }
  for (const auto& [process, others] : partners) {
    if (others.size() < 2 || others.size() + 1 != partners.size()) continue;
    cause.culprits = {process};
    cause.sentence = fmt::format("{} is at one end of every transfer that failed, with {} others",
                                 index.name_of(cause.culprits), others.size());
    return cause;
  }
  cause.suspects = first.others;
  const bool lacks_peer = !first.others.empty() && !index.process(first.others.front()).has_data;
  if (partners.size() == 2 && cause.culprits.size() == 2) {
    cause.suspects = std::exchange(cause.culprits, {});
    cause.sentence =
        fmt::format("{} both had {}, so the link between them failed", index.name_of(cause.suspects), what);
  } else if (lacks_peer) {
    cause.sentence = fmt::format("{} had {} with {}, whose logs are missing. Either end or the link may be at fault",
                                 index.name_of(Processes{first.by}), what, index.name_of(first.others));
    cause.suspects.insert(cause.suspects.end(), cause.culprits.begin(), cause.culprits.end());
    cause.culprits.clear();
  } else {
    cause.sentence = fmt::format("{} failed first, with {}. The fault lies in that card, its link or {}",
                                 index.name_of(cause.culprits), what,
                                 first.others.empty() ? "its peer" : "its peer, " + index.name_of(first.others));
  }
  return cause;
}

/// Whether a heartbeat event can be what stopped the job, and not its idle past or its end.
bool may_be_cause(const ReportIndex& index, const Report& event) {
  if (event.others.empty()) return false;
  const ProcessIndex accused = event.others.front();
  const Report* timeout = index.first_timeout_of(accused);
  const Time first = index.first_timeout();
  if (event.kind == Report::Kind::heartbeat_stuck) {
    const bool came_late = timeout != nullptr && timeout->kind == Report::Kind::op_timeout &&
                           timeout->time > first + index.all().op_timeout / 3;
    if ((timeout != nullptr && !came_late) || index.process(accused).last_progress > event.time + notice_within)
      return false;
  }
  if (timeout != nullptr && timeout->time <= event.time) return false;
  if (!index.has_timeouts() && index.process(accused).left_in_order) return false;
  if (event.since != 0) return true;
  if (index.is_past(event.time) || (first != 0 && event.time >= first)) return false;
  // A rank that is lost late in the others' wait has itself given up waiting.
  const Time wait = index.first_wait();
  return event.kind != Report::Kind::heartbeat_lost || wait == 0 || first == 0 ||
         event.time <= wait / 2 + first / 2 + notice_within;
}

/// A card that is cut off loses all its neighbours, and only it is lost by all the others.
void weigh_partition(const ReportIndex& index, const ReportList& events, Cause& cause) {
  std::map<ProcessIndex, std::set<ProcessIndex>> observers;
  for (const Report* event : events) observers[event->others.front()].insert(event->by);
  std::size_t most = 0;
  for (const auto& [accused, others] : observers) most = std::max(most, others.size());
  cause.culprits.clear();
  for (const auto& [accused, others] : observers) {
    if (others.size() == most) cause.culprits.push_back(accused);
  }
  cause.condition = Condition::link_failed;
  if (cause.culprits.size() == 1) {
    cause.sentence = index.name_of(cause.culprits) +
                     " lived on but was cut off from the others' heartbeats, which points at its network";
  } else {
    cause.suspects = std::exchange(cause.culprits, {});
    cause.sentence =
        index.name_of(cause.suspects) + " lost each other's heartbeats, which points at the network between them";
  }
}

void weigh_lost(const ReportIndex& index, ReportList events, Cause& cause) {
  const Report& first = *events.front();
  std::erase_if(events, [&](const Report* event) { return !is_within(first, *event, notice_within); });
  const ProcessIndex accused = first.others.front();
  const bool lived_on =
      index.first_timeout_of(accused) != nullptr || std::ranges::count(events, accused, &Report::by) != 0;
  if (lived_on) return weigh_partition(index, events, cause);

  cause.culprits.clear();
  for (const Report* event : events) {
    if (is_within(first, *event, simultaneous_within)) cause.culprits.push_back(event->others.front());
  }
  make_set(cause.culprits);
  Processes dead = cause.culprits;
  std::erase_if(dead, [&](ProcessIndex process) { return index.first_of(process, Report::Kind::death) == nullptr; });
  if (dead.size() == 1) cause.culprits = dead;
  cause.condition = dead.size() == 1 ? Condition::died : Condition::died_or_frozen;
  cause.sentence =
      dead.size() == 1
          ? fmt::format("{} died first, with {}", index.name_of(dead),
                        index.first_of(dead.front(), Report::Kind::death)->detail)
          : fmt::format("the heartbeat of {} was lost first: the process ended or froze, or its network failed",
                        index.name_of(cause.culprits));
  if (cause.culprits.size() > 1) {
    cause.suspects = std::exchange(cause.culprits, {});
    cause.sentence =
        fmt::format("the heartbeats of {} were lost at once: their host failed, or a launcher ended them when one died",
                    index.name_of(cause.suspects));
  }
}

}  // namespace

std::optional<Cause> find_first_error(const ReportIndex& index) {
  ReportList errors;
  for (const Report& report : index.all().reports) {
    if (!report.is_error() || index.is_past(report.time)) continue;
    const bool follows_timeouts = report.time != 0 && index.first_timeout() != 0 && report.time > index.first_timeout();
    if (!follows_timeouts) errors.push_back(&report);
  }
  if (errors.empty()) return std::nullopt;
  // A card's own fault makes its peers' transfers fail, and may be logged after them.
  const Report& first = *errors.front();
  const auto own = std::ranges::find_if(errors, is_own);
  const bool is_own_first = own != errors.end() && is_within(first, **own, notice_within);
  std::erase_if(errors, [&](const Report* error) {
    return is_own_first ? !is_own(error) : is_own(error) || !is_within(first, *error, notice_within);
  });
  return is_own_first ? cause_of_own_errors(index, errors) : cause_of_transfer_errors(index, errors);
}

std::optional<Cause> find_first_heartbeat_event(const ReportIndex& index) {
  using enum Report::Kind;
  ReportList events;
  for (const Report& report : index.all().reports) {
    if (report.is_heartbeat() && report.kind != heartbeat_inconsistent && may_be_cause(index, report))
      events.push_back(&report);
  }
  if (events.empty()) return std::nullopt;
  // Among those that come together, HCCL's own order decides.
  Report::Kind kind = heartbeat_lost;
  for (const Report* event : events) {
    if (is_within(*events.front(), *event, notice_within)) kind = std::max(kind, event->kind);
  }
  std::erase_if(events, [&](const Report* event) { return event->kind != kind; });

  Cause cause{.evidence = events, .is_stated = true};
  for (const Report* event : events) {
    if (kind != heartbeat_link_error || is_within(*events.front(), *event, simultaneous_within))
      cause.culprits.push_back(event->others.front());
  }
  make_set(cause.culprits);
  // When a job idles or ends, this is said of most of its ranks.
  const bool is_most = 2 * cause.culprits.size() > index.all().processes.size();
  if (is_most && (kind == heartbeat_stuck || !index.has_timeouts())) return std::nullopt;
  if (kind == heartbeat_lost) {
    weigh_lost(index, events, cause);
  } else if (kind == heartbeat_stuck) {
    cause.sentence =
        index.name_of(cause.culprits) + " stayed outside any op, as the heartbeats tell: its host or a kernel holds it";
    // Some of several may only have been idle for a while.
    if (cause.culprits.size() > 1 && !index.has_timeouts()) cause.suspects = std::exchange(cause.culprits, {});
  } else {
    cause.condition = Condition::link_failed;
    cause.sentence =
        fmt::format("{} had {} first, as the heartbeats tell. The fault lies in that card, its link or its peer",
                    index.name_of(cause.culprits), events.front()->detail);
  }
  return cause;
}

}  // namespace hccl_diag::collectives::hang
