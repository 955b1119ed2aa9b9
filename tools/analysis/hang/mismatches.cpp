#include "analysis/hang/mismatches.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "analysis/hang/call_pattern.hpp"

namespace hccl_diag::collectives::hang {
namespace {

struct Field {
  std::string_view name;
  /// Whether two calls that should be one op conflict in it.
  bool (*conflicts)(const Shape&, const Shape&);
  std::string (*value)(const Shape&, const Communicator&);
};

template <class Value>
bool both_known_and_differ(Value a, Value b, Value unknown) {
  return a != b && a != unknown && b != unknown;
}

bool kinds_conflict(const Shape& a, const Shape& b) { return both_known_and_differ(a.kind, b.kind, OpKind::unknown); }

/// Data that is only moved may be described by any type of its size.
bool types_conflict(const Shape& a, const Shape& b) {
  const bool is_reduced = a.reduce != ReduceOp::none;
  const bool both_single_bytes = size_of(a.data_type) == 1 && size_of(b.data_type) == 1;
  return both_known_and_differ(a.data_type, b.data_type, DataType::other) && a.count != 0 && b.count != 0 &&
         (is_reduced || (has_even_blocks(a.kind) && a.count == b.count && !both_single_bytes));
}

bool counts_conflict(const Shape& a, const Shape& b) {
  if (!has_even_blocks(a.kind) || a.kind != b.kind) return false;
  return a.bytes != b.bytes || (a.bytes == 0 && a.data_type == b.data_type && a.count != b.count);
}

std::string count_text(const Shape& shape, const Communicator& /*comm*/) {
  if (shape.data_type == DataType::other && shape.bytes != 0) return std::to_string(shape.bytes) + " bytes";
  return std::to_string(shape.count);
}

std::string root_text(const Shape& shape, const Communicator& comm) {
  const Rank global = comm.global_rank(shape.root);
  return global == no_rank ? std::to_string(shape.root) + " of the communicator" : std::to_string(global);
}

template <auto member>
std::string enum_text(const Shape& shape, const Communicator& /*comm*/) {
  return std::string(hccl_diag::name_of(shape.*member));
}

constexpr std::array compared_fields = {
    Field{"op", kinds_conflict, enum_text<&Shape::kind>},
    Field{"data_type", types_conflict, enum_text<&Shape::data_type>},
    Field{"count", counts_conflict, count_text},
    Field{"root", [](const Shape& a, const Shape& b) { return both_known_and_differ(a.root, b.root, no_rank); },
          root_text},
    Field{"reduce",
          [](const Shape& a, const Shape& b) { return both_known_and_differ(a.reduce, b.reduce, ReduceOp::none); },
          enum_text<&Shape::reduce>},
};

/// `calls` are those of a known kind.
const Field* conflicting_field(std::span<const RankCall> calls) {
  if (calls.empty()) return nullptr;
  const Shape& first = calls.front().shape();
  const auto is_alike = [&](const RankCall& call) {
    const Shape& shape = call.shape();
    return shape.kind == first.kind && shape.count == first.count && shape.bytes == first.bytes &&
           shape.data_type == first.data_type && shape.root == first.root && shape.reduce == first.reduce;
  };
  if (std::ranges::all_of(calls, is_alike)) return nullptr;
  const auto* field = std::ranges::find_if(compared_fields, [&](const Field& one) {
    return std::ranges::any_of(calls, [&](const RankCall& call) { return one.conflicts(first, call.shape()); });
  });
  return field == compared_fields.end() ? nullptr : field;
}

bool has_gone_on(const RankCall& call) {
  const Call* next = call.membership->find(OpId::collective(call.call->number + 1));
  return call.call->is_complete() && next != nullptr && next->is_complete();
}

/// Groups the calls by the field's value. The minority is wrong. Without a majority, the ranks that broke their pattern
/// of calls are.
Mismatch describe_mismatch(const Job& job, const Field& field, std::span<const RankCall> calls) {
  const Communicator& comm = job.communicator(*calls.front().membership);
  std::map<std::string, std::vector<Rank>> ranks_by_value;
  for (const RankCall& call : calls) ranks_by_value[field.value(call.shape(), comm)].push_back(call.rank->rank);

  Mismatch mismatch{.field = std::string(field.name), .survived = std::ranges::all_of(calls, has_gone_on)};
  std::vector<Mismatch::Side>& sides = mismatch.sides;
  for (auto& [value, ranks] : ranks_by_value) {
    make_set(ranks);
    sides.push_back({value, std::move(ranks)});
  }
  std::ranges::stable_sort(sides, std::greater(), [](const Mismatch::Side& side) { return side.ranks.size(); });
  if (sides.size() > 1 && sides[0].ranks.size() > sides[1].ranks.size()) {
    for (const Mismatch::Side& side : std::span(sides).subspan(1)) {
      mismatch.odd.insert(mismatch.odd.end(), side.ranks.begin(), side.ranks.end());
    }
    make_set(mismatch.odd);
  } else {
    mismatch.odd = ranks_off_pattern(calls);
  }
  const auto in_the_right = std::ranges::find_if(
      calls, [&](const RankCall& call) { return !std::ranges::binary_search(mismatch.odd, call.rank->rank); });
  mismatch.call = CallName::of(in_the_right == calls.end() ? calls.front() : *in_the_right, job);
  return mismatch;
}

/// The send that was meant for a receive which got none: the peer's with the same number, if nothing else can take it.
RankCall send_with_other_tag(const ExecutionGraph& graph, const RankCall& receive) {
  const RankRecord* peer =
      graph.job().find_rank(graph.job().communicator(*receive.membership).global_rank(receive.shape().peer));
  const Membership* member = peer == nullptr ? nullptr : peer->membership(receive.membership->comm);
  if (member == nullptr || !receive.is_waited_for()) return {};
  for (const Call& call : member->point_to_point) {
    const RankCall send{{member, &call, OpId::point_to_point(call.number)}, peer};
    const Shape& sent = send.shape();
    if (sent.kind != OpKind::send || sent.peer != receive.membership->rank) continue;
    if (call.pair_number != receive.call->pair_number || graph.op_of(send) != nullptr) continue;
    const bool has_wildcard = std::ranges::any_of(receive.membership->point_to_point, [&](const Call& other) {
      const Shape& shape = receive.rank->shape_of(other);
      return shape.kind == OpKind::receive && shape.peer == no_rank && (shape.tag == no_tag || shape.tag == sent.tag);
    });
    if (!has_wildcard && both_known_and_differ(sent.tag, receive.shape().tag, no_tag)) return send;
  }
  return {};
}

std::optional<Mismatch> mismatch_of_receive(const ExecutionGraph& graph, const RankCall& receive) {
  static constexpr Field tag{"tag", nullptr,
                             [](const Shape& shape, const Communicator&) { return std::to_string(shape.tag); }};
  static constexpr Field count{"count", nullptr, count_text};
  if (const RankCall send = graph.counterpart_of(receive)) {
    // MPI, whose sends have tags, lets a receive be larger than its message.
    const Shape& sent = send.shape();
    if (sent.tag != no_tag || sent.count == receive.shape().count || sent.bytes == receive.shape().bytes) return {};
    return describe_mismatch(graph.job(), count, std::array{receive, send});
  }
  const RankCall send = send_with_other_tag(graph, receive);
  return send ? std::optional(describe_mismatch(graph.job(), tag, std::array{receive, send})) : std::nullopt;
}

}  // namespace

bool has_even_blocks(OpKind kind) {
  using enum OpKind;
  return kind == broadcast || kind == all_reduce || kind == reduce || kind == all_gather || kind == reduce_scatter ||
         kind == all_to_all || kind == gather || kind == scatter || kind == scan || kind == exclusive_scan;
}

std::vector<Mismatch> find_collective_mismatches(const ExecutionGraph& graph) {
  std::vector<Mismatch> mismatches;
  std::vector<RankCall> calls;
  for (CommIndex comm = 0; comm < graph.job().communicators.size(); ++comm) {
    for (const MatchedOp& op : graph.ops(comm)) {
      calls.clear();
      for (std::size_t nth = 0; !op.is_message && nth < op.member_count; ++nth) {
        const RankCall call = graph.member(op, nth);
        if (call.shape().kind != OpKind::unknown) calls.push_back(call);
      }
      const Field* field = conflicting_field(calls);
      if (field == nullptr) continue;
      mismatches.push_back(describe_mismatch(graph.job(), *field, calls));
      break;
    }
  }
  return mismatches;
}

std::vector<Mismatch> find_extra_collectives(const Job& job, std::span<const RankState> states,
                                             const WaitGraph& waits) {
  for (const UnfinishedOp& op : waits.ops()) {
    const bool others_finished = std::ranges::all_of(op.awaited, [&](Rank rank) { return states[rank].has_finished; });
    if (op.call.op.is_point_to_point() || op.waiting.empty() || !others_finished) continue;
    if (2 * op.not_launched.size() <= job.communicator(*op.call.membership).size()) continue;
    const std::string kind(hccl_diag::name_of(op.call.shape().kind));
    return {{CallName::of(op.call, job), "op", {{"none", op.awaited}, {kind, op.waiting}}, op.waiting}};
  }
  return {};
}

std::vector<Mismatch> find_message_mismatches(const ExecutionGraph& graph) {
  std::vector<Mismatch> mismatches;
  for (const RankRecord& rank : graph.job().ranks) {
    std::optional<Mismatch> first;
    for_each_own_call(rank, [&](const RankCall& call) {
      const bool is_unfinished = call.call->state == CallState::open || call.call->state == CallState::launch_only;
      if (!first && is_unfinished && call.shape().kind == OpKind::receive) first = mismatch_of_receive(graph, call);
    });
    if (first) mismatches.push_back(*first);
  }
  return mismatches;
}

}  // namespace hccl_diag::collectives::hang
