#include "analysis/hang/call_pattern.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/hang/mismatches.hpp"

namespace hccl_diag::collectives::hang {
namespace {

constexpr std::size_t longest_history = 4096;
constexpr std::size_t shortest_pattern = 3;

/// Sizes count only where every rank must give the same, since the others vary from step to step.
std::uint64_t symbol_of(const RankCall& call) {
  const Shape& shape = call.shape();
  const bool is_even = has_even_blocks(shape.kind);
  std::uint64_t symbol = 0;
  for (const std::uint64_t part :
       std::initializer_list<std::uint64_t>{call.membership->comm, static_cast<std::uint64_t>(shape.kind), shape.peer,
                                            shape.root, static_cast<std::uint64_t>(shape.data_type),
                                            static_cast<std::uint64_t>(shape.reduce), is_even ? shape.count : 0}) {
    symbol = (symbol ^ part) * 0x9e3779b97f4a7c15 + 1;
  }
  return symbol;
}

/// When the first call after the rank's last hole began, or 0. A hole lies between a segment and a crash ring.
Time end_of_last_hole(const RankRecord& rank) {
  const auto skips = [](const Call& later, const Call& earlier) { return later.number > earlier.number + 1; };
  Time end = 0;
  for (const Membership& member : rank.memberships) {
    for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      const auto after = std::adjacent_find(calls->rbegin(), calls->rend(), skips);
      if (after != calls->rend()) end = std::max(end, after->begin);
    }
  }
  return end;
}

enum class Reach : std::uint8_t { all, since_last_hole };

std::vector<std::uint64_t> history_up_to(const RankCall& last, Reach reach) {
  const Time from = reach == Reach::all ? 0 : end_of_last_hole(*last.rank);
  std::vector<RankCall> calls;
  for_each_own_call(*last.rank, [&](const RankCall& call) {
    const Time begin = call.call->begin;
    if (from <= begin && begin <= last.call->begin && call.call != last.call) calls.push_back(call);
  });
  std::ranges::stable_sort(calls, {}, [](const RankCall& call) { return call.call->begin; });
  calls.push_back(last);
  std::vector<std::uint64_t> symbols;
  for (const RankCall& call : std::span(calls).last(std::min(calls.size(), longest_history))) {
    symbols.push_back(symbol_of(call));
  }
  return symbols;
}

std::vector<Rank> odd_ranks_within(std::span<const RankCall> calls, Reach reach) {
  // A rank keeps its pattern if the second half of the shortest history is a repetition.
  std::vector<std::size_t> repeated;
  std::size_t enough = SIZE_MAX;
  for (const RankCall& call : calls) {
    const std::vector<std::uint64_t> history = history_up_to(call, reach);
    enough = std::min(enough, history.size() / 2);
    repeated.push_back(longest_repeated_ending(history));
  }
  const auto keepers = std::ranges::count_if(repeated, [&](std::size_t length) { return length >= enough; });
  if (enough < shortest_pattern || 2 * static_cast<std::size_t>(keepers) < calls.size()) return {};

  std::vector<Rank> ranks;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    if (4 * repeated[index] < 3 * enough) ranks.push_back(calls[index].rank->rank);
  }
  make_set(ranks);
  return ranks;
}

}  // namespace

// The Z algorithm, on the symbols from last to first.
std::size_t longest_repeated_ending(std::span<const std::uint64_t> symbols) {
  const auto backwards = symbols.rbegin();
  const auto size = static_cast<std::ptrdiff_t>(symbols.size());
  std::vector<std::ptrdiff_t> matched(symbols.size());
  std::ptrdiff_t longest = 0;
  for (std::ptrdiff_t shift = 1, left = 0, right = 0; shift < size; ++shift) {
    std::ptrdiff_t length = shift < right ? std::min(right - shift, matched[shift - left]) : 0;
    while (shift + length < size && backwards[length] == backwards[shift + length]) ++length;
    if (shift + length > right) std::tie(left, right) = std::pair(shift, shift + length);
    matched[shift] = length;
    longest = std::max(longest, length);
  }
  return static_cast<std::size_t>(longest);
}

std::vector<Rank> ranks_off_pattern(std::span<const RankCall> calls) {
  const std::vector<Rank> ranks = odd_ranks_within(calls, Reach::all);
  return ranks.empty() ? odd_ranks_within(calls, Reach::since_last_hole) : ranks;
}

}  // namespace hccl_diag::collectives::hang
