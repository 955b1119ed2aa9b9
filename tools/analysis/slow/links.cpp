#include "analysis/slow/links.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "analysis/slow/significance.hpp"
#include "analysis/slow/stragglers.hpp"
#include "job/matching.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// Smaller transfers measure latency and scheduling, not the link.
constexpr std::uint64_t least_judged_bytes = 64 << 10;

/// Transfers that should be equally fast.
struct TransferClass {
  OpKind kind = OpKind::send;
  Link link = Link::unknown;
  std::size_t ranks = 2;
  std::size_t hosts = 1;
  int size_bits = 0;

  auto operator<=>(const TransferClass&) const = default;
};

struct Sample {
  float ns_per_byte = 0;
  float bytes = 0;
  SyncPoint op = no_sync_point;  ///< It is unset for a total over the ops of `comm`.
  CommIndex comm = 0;
};

class LinkExaminer {
 public:
  LinkExaminer(const ExecutionGraph& graph, const Splits& splits, TakenAt basis)
      : graph_(graph), job_(graph.job()), splits_(splits), precision_(precision_of(basis, Where::unknown).links) {}

  Links examine() && {
    for (CommIndex comm = 0; comm < job_.communicators.size(); ++comm) {
      bool shows_links = false;
      for (const Participant& member : graph_.participants(comm)) shows_links |= add_transfers(member);
      if (!shows_links) add_ops(comm);
    }
    std::map<Route, Shortfall> shortfalls;
    for (const auto& [like, routes] : classes_) compare(routes, shortfalls);
    for (auto& [route, shortfall] : shortfalls) {
      std::vector<Rank> ranks =
          route.comm.empty() ? std::vector{route.from, route.to} : job_.communicators[shortfall.comm].members;
      std::erase(ranks, no_rank);
      links_.slow.push_back({route, std::move(ranks), shortfall.slow.bandwidth(), shortfall.usual.bandwidth(),
                             shortfall.added, 0, std::move(shortfall.added_by_op)});
    }
    return std::move(links_);
  }

 private:
  using Samples = std::vector<Sample>;  ///< In order of time.

  struct Shortfall {
    Traffic slow;
    Traffic usual;
    double added = 0;
    CommIndex comm = 0;
    std::vector<std::pair<SyncPoint, float>> added_by_op;
  };

  SyncPoint sync_point_of(const MatchedOp* op) const {
    return op == nullptr ? no_sync_point : static_cast<SyncPoint>(op - graph_.ops().data());
  }

  void add(const Route& route, TransferClass like, std::uint64_t bytes, double time, Sample sample) {
    if (bytes < least_judged_bytes) return;
    like.size_bits = static_cast<int>(std::bit_width(bytes));
    sample.bytes = static_cast<float>(bytes);
    sample.ns_per_byte = static_cast<float>(time / bytes);
    classes_[like][route].push_back(sample);
  }

  bool add_link(const Route& route, std::uint64_t bytes, double time, const Sample& sample) {
    if (route.from == no_rank || route.to == no_rank || route.from == route.to || bytes == 0 || time <= 0) return false;
    links_.traffic[route].merge({static_cast<double>(bytes), time});
    const RankRecord* from = job_.find_rank(route.from);
    const RankRecord* to = job_.find_rank(route.to);
    const bool within_host = from != nullptr && to != nullptr && from->host == to->host;
    add(route, {.link = route.link, .hosts = route.link == Link::unknown && !within_host ? 2U : 1U}, bytes, time,
        sample);
    return true;
  }

  bool add_transfers(const Participant& participant) {
    const Membership& member = *participant.membership;
    bool any = false;
    for (const Transfer& transfer : member.transfers) {
      const RankCall call{{&member, transfer.op ? member.find(transfer.op) : nullptr, transfer.op}, participant.rank};
      any |= add_link({participant.rank->rank, job_.communicator(member).global_rank(transfer.peer), transfer.link},
                      transfer.bytes, static_cast<double>(transfer.duration),
                      {.op = sync_point_of(call ? graph_.op_of(call) : nullptr), .comm = member.comm});
    }
    return any;
  }

  void add_ops(CommIndex comm) {
    std::set<std::string_view> hosts;
    for (const Participant& member : graph_.participants(comm)) hosts.insert(member.rank->host);
    const Route whole_comm{.comm = job_.communicators[comm].name};
    for (const MatchedOp& op : graph_.ops(comm)) {
      const RankCall first = graph_.member(op, 0);
      const Sample sample{.op = sync_point_of(&op), .comm = comm};
      if (op.is_message) {
        const RankCall receive = graph_.member(op, 1);
        const CallSplit& split = splits_.of(*receive.rank, receive);
        if (!split.whole || receive.shape().kind != OpKind::receive) continue;
        add_link({first.rank->rank, receive.rank->rank}, receive.shape().bytes, split.transfer, sample);
      } else if (op.member_count > 1 && first.shape().bytes >= least_judged_bytes &&
                 synchronizes(first.shape(), job_.timing)) {
        float shortest = std::numeric_limits<float>::infinity();
        for (std::size_t nth = 0; nth < op.member_count && shortest > 0; ++nth) {
          const RankCall call = graph_.member(op, nth);
          const CallSplit& split = splits_.of(*call.rank, call);
          shortest = split.whole ? std::min(shortest, split.transfer) : 0;
        }
        const TransferClass like{
            .kind = first.shape().kind, .ranks = graph_.participants(comm).size(), .hosts = hosts.size()};
        if (shortest > 0) add(whole_comm, like, first.shape().bytes, shortest, sample);
      }
    }
  }

  /// Returns the nanoseconds per byte. The slowest quarter of the run counts, so that a link that went bad recently is
  /// found too.
  double pace_of(const Samples& samples) const {
    const std::size_t parts = std::clamp<std::size_t>(samples.size() / (2 * precision_.least_transfers), 1, 4);
    double worst = 0;
    for (std::size_t part = 0; part < parts; ++part) {
      std::vector<float> paces;
      for (std::size_t at = samples.size() * part / parts; at < samples.size() * (part + 1) / parts; ++at) {
        paces.push_back(samples[at].ns_per_byte);
      }
      worst = std::max<double>(worst, quantile(std::move(paces), precision_.quantile));
    }
    return worst;
  }

  void compare(const std::map<Route, Samples>& routes, std::map<Route, Shortfall>& shortfalls) const {
    std::map<Route, double> paces;
    std::vector<double> all_paces;
    for (const auto& [route, samples] : routes) {
      if (samples.size() >= precision_.least_transfers) all_paces.push_back(paces[route] = pace_of(samples));
    }
    const double usual = median(std::move(all_paces));
    for (const auto& [route, pace] : paces) {
      if (pace < precision_.least_slowdown * usual) continue;
      Shortfall& shortfall = shortfalls[route];
      for (const Sample& sample : routes.at(route)) {
        shortfall.comm = sample.comm;
        shortfall.slow.merge({sample.bytes, pace * sample.bytes});
        shortfall.usual.merge({sample.bytes, usual * sample.bytes});
        const auto added = static_cast<float>((std::min<double>(sample.ns_per_byte, 2 * pace) - usual) * sample.bytes);
        shortfall.added += added;
        if (sample.op != no_sync_point) {
          shortfall.added_by_op.emplace_back(sample.op, added);
          continue;
        }
        const std::span<const MatchedOp> ops = graph_.ops(sample.comm);
        for (const MatchedOp& op : ops) shortfall.added_by_op.emplace_back(sync_point_of(&op), added / ops.size());
      }
    }
  }

  const ExecutionGraph& graph_;
  const Job& job_;
  const Splits& splits_;
  Precision::Links precision_;
  Links links_;
  std::map<TransferClass, std::map<Route, Samples>> classes_;
};

}  // namespace

Links examine_links(const ExecutionGraph& graph, const Splits& splits, TakenAt basis) {
  return LinkExaminer(graph, splits, basis).examine();
}

}  // namespace hccl_diag::collectives
