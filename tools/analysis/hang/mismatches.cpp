#include "analysis/hang/mismatches.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "analysis/hang/habits.hpp"
#include "job/matching.hpp"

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

const Field* conflicting_field(std::span<const OpMember> op_members) {
  const auto described =
      std::ranges::find_if(op_members, [](const OpMember& one) { return one.shape->kind != OpKind::unknown; });
  if (described == op_members.end()) return nullptr;
  const Shape& first = *described->shape;
  const auto is_alike = [&](const OpMember& one) {
    const Shape& shape = *one.shape;
    return shape.kind == first.kind && shape.count == first.count && shape.bytes == first.bytes &&
           shape.data_type == first.data_type && shape.root == first.root && shape.reduce == first.reduce;
  };
  if (std::ranges::all_of(op_members, is_alike)) return nullptr;
  for (const Field& field : compared_fields) {
    if (std::ranges::any_of(op_members, [&](const OpMember& one) { return field.conflicts(first, *one.shape); }))
      return &field;
  }
  return nullptr;
}

/// The minority is wrong; without a majority, whoever left its habit.
std::vector<Rank> odd_ranks(const std::vector<Mismatch::Side>& sides, std::span<const RankCall> calls) {
  const bool has_majority = sides.size() > 1 && sides[0].ranks.size() > sides[1].ranks.size();
  std::vector<Rank> odd = has_majority ? std::vector<Rank>() : ranks_out_of_habit(calls);
  if (!odd.empty()) return odd;
  for (const Mismatch::Side& side : std::span(sides).subspan(has_majority ? 1 : 0)) {
    odd.insert(odd.end(), side.ranks.begin(), side.ranks.end());
  }
  make_set(odd);
  return odd;
}

bool has_gone_on(const RankCall& call) {
  const Call* next = call.membership->find(OpId::collective(call.call->number + 1));
  return call.call->is_complete() && next != nullptr && next->is_complete();
}

Mismatch describe_mismatch(const Roster& roster, const Field& field, std::span<const RankCall> calls) {
  const Communicator& comm = roster.job().communicator(*calls.front().membership);
  std::map<std::string, std::vector<Rank>> ranks_by_value;
  for (const RankCall& call : calls) ranks_by_value[field.value(call.shape(), comm)].push_back(call.rank->rank);

  Mismatch mismatch{.field = std::string(field.name), .survived = std::ranges::all_of(calls, has_gone_on)};
  for (auto& [value, ranks] : ranks_by_value) {
    make_set(ranks);
    mismatch.sides.push_back({value, std::move(ranks)});
  }
  std::ranges::stable_sort(mismatch.sides, std::greater(),
                           [](const Mismatch::Side& side) { return side.ranks.size(); });
  mismatch.odd = odd_ranks(mismatch.sides, calls);
  const auto in_the_right = std::ranges::find_if(
      calls, [&](const RankCall& call) { return !std::ranges::binary_search(mismatch.odd, call.rank->rank); });
  mismatch.call = roster.name_of(in_the_right == calls.end() ? calls.front() : *in_the_right);
  return mismatch;
}

/// Whether the send pairs with any receive of the rank that made `receive`.
bool is_taken(const Job& job, const RankCall& send, const RankCall& receive) {
  std::vector<Participant> ends = {{send.rank, send.membership}};
  if (receive.rank != send.rank) ends.push_back({receive.rank, receive.membership});
  bool taken = false;
  for_each_message(ends, job.communicator(*send.membership).size(),
                   [&](const OpMember& sent, const OpMember&) { taken = taken || sent.call == send.call; });
  return taken;
}

const Field* conflicting_field(const Job& job, const RankCall& send, const RankCall& receive) {
  static constexpr Field tag{"tag", nullptr,
                             [](const Shape& shape, const Communicator&) { return std::to_string(shape.tag); }};
  static constexpr Field count{"count", nullptr, count_text};
  const Shape& sent = send.shape();
  const Shape& expected = receive.shape();
  // A receive that was posted in advance is rightly overtaken by those with other tags.
  if (both_known_and_differ(sent.tag, expected.tag, no_tag)) {
    return receive.is_waited_for() && !is_taken(job, send, receive) ? &tag : nullptr;
  }
  // MPI, whose sends have tags, lets a receive be larger than its message.
  return sent.tag == no_tag && sent.count != expected.count && sent.bytes != expected.bytes ? &count : nullptr;
}

}  // namespace

bool has_even_blocks(OpKind kind) {
  using enum OpKind;
  return kind == broadcast || kind == all_reduce || kind == reduce || kind == all_gather || kind == reduce_scatter ||
         kind == all_to_all || kind == gather || kind == scatter || kind == scan || kind == exclusive_scan;
}

std::vector<Mismatch> find_collective_mismatches(const Roster& roster) {
  std::vector<Mismatch> mismatches;
  for (CommIndex comm = 0; comm < roster.job().communicators.size(); ++comm) {
    const std::vector<Participant>& participants = roster.participants(comm);
    bool found = false;
    for_each_collective(participants, [&](std::span<const OpMember> op_members) {
      const Field* field = found ? nullptr : conflicting_field(op_members);
      if (field == nullptr) return;
      std::vector<RankCall> calls;
      for (const OpMember& one : op_members) {
        const auto& [rank, member] = participants[one.participant];
        if (one.shape->kind != OpKind::unknown)
          calls.push_back({{member, one.call, OpId::collective(one.call->number)}, rank});
      }
      mismatches.push_back(describe_mismatch(roster, *field, calls));
      found = true;
    });
  }
  return mismatches;
}

std::vector<Mismatch> find_message_mismatches(const Roster& roster) {
  std::vector<Mismatch> mismatches;
  for (const RankRecord& rank : roster.job().ranks) {
    bool found = false;
    for_each_own_call(rank, [&](const RankCall& receive) {
      const CallState state = receive.call->state;
      if (found || receive.shape().kind != OpKind::receive) return;
      if (state != CallState::open && state != CallState::launch_only) return;
      const RankCall send = roster.counterpart_of(receive).call;
      const Field* field = send ? conflicting_field(roster.job(), send, receive) : nullptr;
      if (field != nullptr) mismatches.push_back(describe_mismatch(roster, *field, std::array{receive, send}));
      found = field != nullptr;
    });
  }
  return mismatches;
}

}  // namespace hccl_diag::collectives::hang
