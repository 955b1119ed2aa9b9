#include "analysis/slow/links.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "job/timing/collective_fold.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
namespace {

/// Smaller transfers measure latency and scheduling, not the link.
constexpr std::uint64_t least_judged_bytes = 64 << 10;
constexpr double least_link_cost_ns = 1e6;
constexpr double least_link_share_of_job = 0.01;

/// How sure a measure of transfer time is.
struct Strictness {
  double least_slowdown;
  double quantile;  ///< Of a way's times, the one that stands for it.
  std::size_t least_transfers;
};
constexpr Strictness device_times{1.5, 0.5, 1};
/// A host's times include any for which the thread was off its core.
constexpr Strictness host_times{2.5, 0.1, 8};

/// A link or a communicator.
struct Route {
  Rank from = no_rank;
  Rank to = no_rank;
  Link link = Link::unknown;
  std::optional<CommIndex> comm;

  auto operator<=>(const Route&) const = default;
};

/// Transfers that should be equally fast.
struct TransferClass {
  OpKind kind = OpKind::send;
  Link link = Link::unknown;
  std::size_t ranks = 2;
  std::size_t hosts = 1;
  int size_bits = 0;

  auto operator<=>(const TransferClass&) const = default;
};

struct Transfers {
  std::vector<float> ns_per_byte;  ///< In order of time.
  double bytes = 0;
};

/// One collective on some of its ranks.
struct CollectiveTransfer {
  std::size_t first = 0;  ///< The participant whose shape stands for it.
  Shape shape;
  std::size_t op_members = 0;
  bool whole = false;
  float shortest = 0;

  void add(const CollectiveTransfer& other) {
    if (other.first < first) std::tie(first, shape) = std::tie(other.first, other.shape);
    op_members += other.op_members;
    whole = whole && other.whole;
    shortest = std::min(shortest, other.shortest);
  }
};

/// The slowest of the run's parts, so that a link that has gone bad of late is found too.
double worst_pace(const std::vector<float>& paces, const Strictness& strictness) {
  const std::size_t parts = std::clamp<std::size_t>(paces.size() / (2 * strictness.least_transfers), 1, 4);
  double worst = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    const auto at = [&](std::size_t index) {
      return paces.begin() + static_cast<std::ptrdiff_t>(paces.size() * index / parts);
    };
    worst = std::max<double>(worst, quantile(std::vector(at(part), at(part + 1)), strictness.quantile));
  }
  return worst;
}

class LinkExaminer {
 public:
  LinkExaminer(const Job& job, const Splits& splits)
      : job_(job), splits_(splits), strictness_(job.timing == Timing::device ? device_times : host_times) {}

  Links examine() {
    const std::vector<std::vector<Participant>> participants = participants_by_communicator(job_);
    for (CommIndex comm = 0; comm < participants.size(); ++comm) {
      bool shows_links = false;
      for (const Participant& member : participants[comm]) shows_links |= add_transfers(member);
      if (sum_over_team(*job_.team, int{shows_links}) != 0) continue;
      for (const Participant& member : participants[comm]) add_messages(member);
      add_collectives(comm, participants[comm]);
    }
    join_findings();
    Links links{.slow = find_slow_routes()};
    for (const auto& [route, traffic] : traffic_) links.traffic.push_back(traffic);
    return links;
  }

 private:
  void add(const Route& route, TransferClass like, std::uint64_t bytes, double time) {
    if (bytes < least_judged_bytes) return;
    like.size_bits = static_cast<int>(std::bit_width(bytes));
    Transfers& transfers = classes_[like][route];
    transfers.ns_per_byte.push_back(static_cast<float>(time / bytes));
    transfers.bytes += bytes;
  }

  bool add_link(const Route& route, std::uint64_t bytes, double time) {
    if (route.from == no_rank || route.to == no_rank || route.from == route.to || bytes == 0 || time <= 0) return false;
    LinkTraffic& traffic = traffic_.try_emplace(route, LinkTraffic{route.from, route.to, route.link}).first->second;
    traffic.bytes += bytes;
    traffic.time += time;
    const RankRecord* from = job_.find_rank(route.from);
    const RankRecord* to = job_.find_rank(route.to);
    const bool within_host = from != nullptr && to != nullptr && from->host == to->host;
    add(route, {.link = route.link, .hosts = route.link == Link::unknown && !within_host ? 2U : 1U}, bytes, time);
    return true;
  }

  Rank peer_of(const Participant& member, Rank peer) const {
    return job_.communicator(*member.membership).global_rank(peer);
  }

  bool add_transfers(const Participant& member) {
    bool any = false;
    for (const Transfer& transfer : member.membership->transfers) {
      any |= add_link({member.rank->rank, peer_of(member, transfer.peer), transfer.link}, transfer.bytes,
                      static_cast<double>(transfer.duration));
    }
    return any;
  }

  void add_messages(const Participant& member) {
    const std::vector<Call>& calls = member.membership->point_to_point;
    const std::vector<CallSplit>& splits = splits_.of(*member.rank, *member.membership).point_to_point;
    for (std::size_t index = 0; index < calls.size(); ++index) {
      const Shape& shape = member.rank->shape_of(calls[index]);
      if (!splits[index].whole || shape.kind != OpKind::receive) continue;
      add_link({peer_of(member, shape.peer), member.rank->rank}, shape.bytes, splits[index].transfer);
    }
  }

  void add_collectives(CommIndex comm, const std::vector<Participant>& members) {
    std::set<std::string_view> hosts;
    for (const Participant& member : members) hosts.insert(member.rank->host);
    const auto transfer_of = [&](const OpMember& op_member) {
      const Participant& member = members[op_member.participant];
      const CallSplit& split =
          splits_.of(*member.rank, {member.membership, op_member.call, OpId::collective(op_member.call->number)});
      return CollectiveTransfer{op_member.participant, *op_member.shape, 1, split.whole, split.transfer};
    };
    for (const CollectiveTransfer& op :
         fold_collectives(job_, members, transfer_of, std::mem_fn(&CollectiveTransfer::add))) {
      if (!job_.team->leads() || !op.whole || op.op_members < 2 || !synchronizes(op.shape, job_.timing)) continue;
      add({.comm = comm}, {.kind = op.shape.kind, .ranks = members.size(), .hosts = hosts.size()}, op.shape.bytes,
          op.shortest);
    }
  }

  /// Joins what the processes of a team found on their own ranks.
  void join_findings() {
    traffic_ = reduce(*job_.team, std::move(traffic_), [](auto& all, auto& next) {
      all.merge(next);
      for (const auto& [route, more] : next) {
        all[route].bytes += more.bytes;
        all[route].time += more.time;
      }
    });
    classes_ = reduce(*job_.team, std::move(classes_), [](auto& all, const auto& next) {
      for (const auto& [like, routes] : next) {
        for (const auto& [route, more] : routes) {
          Transfers& transfers = all[like][route];
          std::ranges::copy(more.ns_per_byte, std::back_inserter(transfers.ns_per_byte));
          transfers.bytes += more.bytes;
        }
      }
    });
  }

  std::vector<SlowLink> find_slow_routes() const {
    struct Shortfall {
      double bytes = 0;
      double time = 0;
      double usual_time = 0;
      double cost = 0;
    };
    std::map<Route, Shortfall> shortfalls;
    for (const auto& [like, routes] : classes_) {
      std::map<Route, double> paces;
      std::vector<double> all_paces;
      for (const auto& [route, transfers] : routes) {
        if (transfers.ns_per_byte.size() < strictness_.least_transfers) continue;
        all_paces.push_back(paces[route] = worst_pace(transfers.ns_per_byte, strictness_));
      }
      const double usual = median(std::move(all_paces));
      for (const auto& [route, pace] : paces) {
        if (pace < strictness_.least_slowdown * usual) continue;
        const Transfers& transfers = routes.at(route);
        const double mean_bytes = transfers.bytes / transfers.ns_per_byte.size();
        Shortfall& shortfall = shortfalls[route];
        shortfall = {shortfall.bytes + transfers.bytes, shortfall.time + pace * transfers.bytes,
                     shortfall.usual_time + usual * transfers.bytes, shortfall.cost};
        for (const double each : transfers.ns_per_byte)
          shortfall.cost += (std::min(each, 2 * pace) - usual) * mean_bytes;
      }
    }

    Time span = 0;
    for (const RankRecord& rank : job_.ranks) span = std::max(span, rank.period.length());
    std::vector<SlowLink> slow;
    for (const auto& [route, shortfall] : shortfalls) {
      if (shortfall.cost < std::max(least_link_cost_ns, least_link_share_of_job * span)) continue;
      slow.push_back({route.from, route.to, route.link, route.comm, 1e9 * shortfall.bytes / shortfall.time,
                      1e9 * shortfall.bytes / shortfall.usual_time, shortfall.cost});
    }
    std::ranges::stable_sort(slow, std::greater(), &SlowLink::cost);
    return slow;
  }

  const Job& job_;
  const Splits& splits_;
  Strictness strictness_;
  std::map<Route, LinkTraffic> traffic_;
  std::map<TransferClass, std::map<Route, Transfers>> classes_;
};

}  // namespace

Links examine_links(const Job& job, const Splits& splits) { return LinkExaminer(job, splits).examine(); }

}  // namespace hccl_diag::collectives
