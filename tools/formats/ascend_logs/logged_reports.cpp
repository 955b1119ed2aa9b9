#include "formats/ascend_logs/logged_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/logged_jobs.hpp"

namespace hccl_diag::collectives::logs {
namespace {

using ReportKind = Report::Kind;

/// No more ranks than these are listed as members without a line that names them, so that a damaged size costs little.
constexpr std::uint32_t most_unnamed_members = 1 << 16;

bool must_agree_on_count(const ReportedOp& op) {
  using enum OpKind;
  return op.kind == all_reduce || op.kind == broadcast || op.kind == reduce || op.kind == all_gather ||
         op.kind == reduce_scatter;
}

/// Whether two entries of one process tell of the same wait or error.
bool is_same_event(const Entry& first, const Entry& later) {
  const auto is_of_op = [](const Entry& entry) {
    return entry.report == ReportKind::op_timeout || entry.report == ReportKind::copy_error;
  };
  if (first.on_behalf_of || later.on_behalf_of || first.kind == Entry::Kind::heartbeat_ok) return false;
  if (is_of_op(first) && is_of_op(later)) {
    const bool is_same_comm = first.comm == later.comm || first.comm.empty() || later.comm.empty();
    const bool is_one_side =
        (first.op.counter == ReportedOp::Counter::framework) == (later.op.counter == ReportedOp::Counter::framework);
    return is_same_comm && is_one_side && (first.report == later.report || later.order <= first.order + minute);
  }
  return first.report == later.report && first.comm == later.comm &&
         (first.report == ReportKind::link_timeout || first.report == ReportKind::creation_timeout ||
          first.report == ReportKind::launched_op);
}

/// One entry for each event after `resumed`.
std::vector<Entry> events_of(const Process& process, Time resumed) {
  // A wait without a time may be the last one, but an error without one is most likely what the job recovered from.
  const auto is_current = [&](const Entry& entry) {
    return resumed == 0 || entry.order > resumed || (entry.order == 0 && !Report{entry.report}.is_error());
  };
  const auto has = [&](ReportKind kind) {
    return std::ranges::any_of(process.reports,
                               [&](const Entry& entry) { return entry.is(kind) && is_current(entry); });
  };
  const bool explains_tasks = has(ReportKind::op_timeout) || has(ReportKind::copy_error) || has(ReportKind::card_fault);
  std::vector<Entry> events;
  for (Entry entry : process.reports) {
    if (!is_current(entry) || entry.kind == Entry::Kind::link_detail) continue;
    if (entry.kind == Entry::Kind::failed_task && explains_tasks) continue;
    if (entry.kind == Entry::Kind::heartbeat_ok) {
      const Card& card = entry.peers.front().card;
      std::erase_if(events, [&](const Entry& event) {
        return event.is(ReportKind::heartbeat_stuck) && event.peers.front().card.server == card.server &&
               event.peers.front().card.physical == card.physical;
      });
      continue;
    }
    const auto same = std::ranges::find_if(events, [&](const Entry& event) { return is_same_event(event, entry); });
    if (same == events.end()) {
      events.push_back(std::move(entry));
    } else if (entry.report == ReportKind::launched_op) {
      entry.op.number = *entry.op.number + *same->op.number;
      *same = std::move(entry);
    } else if (!same->op.number || !entry.op.number || same->op.counter != entry.op.counter ||
               same->op.number == entry.op.number) {
      same->complete(entry);
    }
  }
  return events;
}

/// Adds the peers that a report gives only indirectly.
void complete_peers(Entry& entry, std::optional<Rank> own_rank, std::uint32_t size) {
  if (!entry.peers.empty()) return;
  const std::set<Rank> joined(entry.joined.begin(), entry.joined.end());
  // A list with a line missing would accuse ranks that did join.
  if (entry.report == ReportKind::creation_timeout && !joined.empty() && joined.size() == entry.joined_count) {
    for (Rank rank = 0; rank < std::min(size, most_unnamed_members); ++rank) {
      if (!joined.contains(rank) && rank != own_rank) entry.peers.push_back({rank});
    }
  }
  if (!entry.tag.starts_with("worldCommSendRecv_") || !own_rank) return;
  const auto from = leading_id(after(entry.tag, "_"));
  const auto to = leading_id(after(after(entry.tag, "_"), "_"));
  if (from && to && (from == own_rank || to == own_rank)) entry.peers.push_back({from == own_rank ? to : from});
}

class ReportBuilder {
 public:
  ReportBuilder(const std::vector<Process>& processes, const World& world) : processes_(processes), world_(world) {}

  Reports build() && {
    Time resumed = 0;
    for (const Process& process : processes_) {
      add_process(process);
      resumed = std::max(resumed, process.resumed);
      result_.op_timeout = std::max(result_.op_timeout, process.op_timeout);
    }
    if (result_.op_timeout == 0) result_.op_timeout = default_op_timeout;
    for (Rank rank = 0; rank < std::min(world_.size, most_unnamed_members); ++rank) with_rank(rank);
    for (ProcessIndex index = 0; index < processes_.size(); ++index) {
      // All ranks recover together, also one whose line of it is lost.
      const Process& process = processes_[index];
      for (Entry& event : events_of(process, process.resumed + minute > resumed ? process.resumed : resumed))
        add_report(index, event);
    }
    for (std::uint32_t comm = 0; comm < result_.comms.size(); ++comm) list_members(comm);
    std::ranges::stable_sort(result_.reports, {},
                             [](const Report& one) { return one.time != 0 ? one.time : end_of_time; });
    return std::move(result_);
  }

 private:
  ProcessIndex add(ReportedProcess process) {
    result_.processes.push_back(std::move(process));
    return static_cast<ProcessIndex>(result_.processes.size() - 1);
  }

  static std::string host_key(const Process& process) {
    return process.card.server.empty() ? process.origin : process.card.server;
  }

  void add_process(const Process& process) {
    const std::optional<std::uint32_t> card = process.card.physical ? process.card.physical : process.card.logical;
    const bool is_task =
        std::ranges::all_of(process.node, [](char letter) { return is_digit(letter) || letter == ','; });
    const ProcessIndex index =
        add({.rank = process.rank,
             .host = process.card.server.empty() && !is_task ? process.node : process.card.server,
             .card = card,
             .pid = process.pid,
             .has_data = true,
             .is_damaged = process.is_damaged,
             .last_progress = to_epoch(process.last_progress),
             .left_in_order = process.has_left_in_order()});
    if (process.rank != no_rank) by_rank_[process.rank] = index;
    if (process.card.physical) by_card_[{host_key(process), *card}] = index;
    if (card) by_card_.try_emplace({host_key(process), *card}, index);
    if (!process.card.address.empty()) by_address_[process.card.address] = index;
    ReportedProcess& added = result_.processes.back();
    for (const CommMembership& membership : process.memberships) {
      const std::uint32_t comm = comm_named(membership.key());
      result_.comms[comm].size = std::max(result_.comms[comm].size, membership.size);
      if (!added.identity) added.identity = membership.quote;
      if (!membership.rank) continue;
      members_[comm][*membership.rank] = index;
      if (added.description.empty())
        added.description = fmt::format("rank {} of {}", *membership.rank, membership.key());
    }
  }

  std::uint32_t comm_named(const std::string& name) {
    const auto [found, is_new] = comms_.try_emplace(name, static_cast<std::uint32_t>(result_.comms.size()));
    if (is_new) {
      const bool is_world = name == world_.name;
      result_.comms.push_back({.name = name, .size = is_world ? world_.size : 0, .is_world = is_world});
    }
    return found->second;
  }

  ProcessIndex with_rank(Rank rank) {
    if (!by_rank_.contains(rank)) by_rank_[rank] = add({.rank = rank});
    return by_rank_[rank];
  }

  ProcessIndex member_of(std::uint32_t comm, Rank rank) {
    std::map<Rank, ProcessIndex>& members = members_[comm];
    if (members.contains(rank)) return members[rank];
    if (result_.comms[comm].is_world) return members[rank] = with_rank(rank);
    return members[rank] = add({.description = fmt::format("rank {} of {}", rank, result_.comms[comm].name)});
  }

  /// Where a card and a rank disagree, the card is right.
  std::optional<ProcessIndex> find(const Peer& peer, const Process& writer, std::optional<std::uint32_t> comm) {
    const Card& card = peer.card;
    const std::pair key(card.server.empty() ? host_key(writer) : card.server, card.physical.value_or(0));
    if (card.physical && by_card_.contains(key)) return by_card_[key];
    if (by_address_.contains(card.address)) return by_address_[card.address];
    std::optional<ProcessIndex> index;
    const bool is_member =
        peer.rank && comm && (result_.comms[*comm].size == 0 || *peer.rank < result_.comms[*comm].size);
    if (is_member) index = member_of(*comm, *peer.rank);
    if (!index && !card.physical && card.address.empty()) return std::nullopt;
    if (!index) index = add({.description = card.physical ? "" : "the card at " + card.address});
    if (ReportedProcess& process = result_.processes[*index]; card.physical && !process.card) {
      process.host = card.server.empty() ? writer.card.server : card.server;
      process.card = card.physical;
      by_card_[key] = *index;
    }
    if (!card.address.empty() && !peer.rank) by_address_[card.address] = *index;
    return index;
  }

  void add_report(ProcessIndex by, Entry& entry) {
    const Process& process = processes_[by];
    Report report{.kind = entry.report,
                  .by = by,
                  .time = to_epoch(entry.time),
                  .since = to_epoch(entry.since),
                  .op = entry.op,
                  .detail = entry.detail,
                  .own_value = entry.own_value,
                  .other_value = entry.other_value,
                  .quotes = entry.quotes};
    const auto membership = std::ranges::find(process.memberships, entry.comm, &CommMembership::key);
    if (!entry.comm.empty()) {
      const std::uint32_t comm = comm_named(entry.comm);
      report.op.comm = comm;
      complete_peers(entry, membership != process.memberships.end() ? membership->rank : entry.rank,
                     std::max(entry.size, result_.comms[comm].size));
      for (Rank rank = 0; rank < entry.members.size(); ++rank)
        members_[comm].try_emplace(rank, with_rank(entry.members[rank]));
    }
    // A count of launches holds only from the communicator's creation on.
    if (report.kind == ReportKind::launched_op && (membership == process.memberships.end() || membership->created == 0))
      return;
    if (!must_agree_on_count(report.op)) report.op.count.reset();
    if (entry.on_behalf_of) report.by = find({.card = *entry.on_behalf_of}, process, {}).value_or(by);
    for (const Peer& peer : entry.peers) {
      const std::optional<ProcessIndex> other = find(peer, process, report.op.comm);
      if (other && (*other != report.by || report.is_heartbeat())) report.others.push_back(*other);
    }
    std::ranges::sort(report.others);
    report.others.erase(std::unique(report.others.begin(), report.others.end()), report.others.end());
    const Time timeout = report.kind == ReportKind::op_timeout ? process.op_timeout : process.link_timeout;
    if (report.is_timeout() && report.since == 0 && timeout != 0 && report.time > timeout)
      report.since = report.time - timeout;
    if (std::string& name = result_.processes[by].description; name.empty() && entry.rank && entry.comm.empty()) {
      name = fmt::format("rank {} of some group", *entry.rank);
    }
    if (report.op.comm) used_.insert(*report.op.comm);
    result_.reports.push_back(std::move(report));
  }

  void list_members(std::uint32_t comm) {
    const std::uint32_t size = used_.contains(comm) ? result_.comms[comm].size : 0;
    for (Rank rank = 0; rank < size && result_.processes.size() < 2 * std::size_t{most_unnamed_members}; ++rank)
      member_of(comm, rank);
    for (const auto& [rank, index] : members_[comm]) result_.comms[comm].members.push_back(index);
  }

  const std::vector<Process>& processes_;
  const World& world_;
  Reports result_;
  std::map<std::string, std::uint32_t> comms_;
  std::set<std::uint32_t> used_;
  std::map<std::uint32_t, std::map<Rank, ProcessIndex>> members_;
  std::map<Rank, ProcessIndex> by_rank_;
  std::map<std::pair<std::string, std::uint32_t>, ProcessIndex> by_card_;
  std::map<std::string, ProcessIndex> by_address_;
};

}  // namespace

Reports reports_of(const std::vector<Process>& processes, const World& world) {
  return ReportBuilder(processes, world).build();
}

}  // namespace hccl_diag::collectives::logs
