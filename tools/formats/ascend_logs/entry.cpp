#include "formats/ascend_logs/entry.hpp"

#include <algorithm>

namespace hccl_diag::collectives::logs {
namespace {

template <class Value>
void fill(Value& value, const Value& other) {
  if (value == Value{}) value = other;
}

template <class Value>
void append_up_to(std::size_t most, std::vector<Value>& values, const std::vector<Value>& more) {
  const std::size_t count = std::min(more.size(), most - std::min(most, values.size()));
  values.insert(values.end(), more.begin(), more.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace

void Card::complete(const Card& other) {
  fill(server, other.server);
  fill(physical, other.physical);
  fill(logical, other.logical);
  fill(address, other.address);
}

void Entry::complete(const Entry& other) {
  constexpr std::size_t most_ranks = 1 << 16;
  constexpr std::size_t most_quotes = 4;
  if (other.is(Report::Kind::copy_error) && is(Report::Kind::op_timeout)) report = other.report;
  fill(time, other.time);
  fill(since, other.since);
  fill(comm, other.comm);
  fill(tag, other.tag);
  fill(rank, other.rank);
  fill(size, other.size);
  fill(joined_count, other.joined_count);
  fill(detail, other.detail);
  card.complete(other.card);
  append_up_to(most_ranks, peers, other.peers);
  append_up_to(most_ranks, joined, other.joined);
  append_up_to(most_quotes, quotes, other.quotes);

  // The host's count is preferred, since every release logs it.
  if (other.op.number && (!op.number || other.op.counter < op.counter)) {
    op.number = other.op.number;
    op.counter = other.op.counter;
  }
  fill(op.kind, other.op.kind);
  fill(op.count, other.op.count);
  fill(op.data_type, other.op.data_type);
  fill(op.reduce, other.op.reduce);
}

}  // namespace hccl_diag::collectives::logs
