#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "events/op.hpp"

namespace hccl_diag::api {

/// Whether a numbered op is among the first, the `every`-th after it, and so on. All ranks that take part agree on it.
constexpr bool is_one_in(std::uint32_t every, const Op& op) {
  return every == 1 || ((op.pair_number != 0 ? op.pair_number : op.id.number()) - 1) % every == 0;
}

/// Numbers one communicator's ops. The caller does this, so that an op which is dropped still has its number and
/// ranks still match. The lane must be held for all members but `skip`.
class OpNumbering {
 public:
  void restart(std::uint32_t rank_count) {
    // calloc leaves the counts of peers that are never used without memory.
    constexpr std::uint32_t most_counted_peers = 1 << 20;
    pairs_.reset(rank_count <= most_counted_peers ? static_cast<Pair*>(std::calloc(rank_count, sizeof(Pair)))
                                                  : nullptr);
    peer_count_ = pairs_ ? rank_count : 0;
    issued_[0] = issued_[1] = 0;
    skipped_[0] = skipped_[1] = 0;
  }

  void number(Op& op) {
    const bool pairwise = is_point_to_point(op.kind);
    std::uint64_t& issued = issued_[pairwise ? 1 : 0];
    std::atomic<std::uint32_t>& skipped = skipped_[pairwise ? 1 : 0];
    if (skipped.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      issued += skipped.exchange(0);
    }
    op.id = pairwise ? OpId::point_to_point(++issued) : OpId::collective(++issued);
    if (op.kind == OpKind::send && op.peer < peer_count_) op.pair_number = ++pairs_[op.peer].sends;
    if (op.kind == OpKind::receive) op.pair_number = next_receive_from(op.peer);
  }

  std::uint32_t next_receive_from(Rank peer) { return peer < peer_count_ ? ++pairs_[peer].receives : 0; }

  void take_back_receive_from(Rank peer) {
    if (peer < peer_count_ && pairs_[peer].receives != 0) --pairs_[peer].receives;
  }

  bool has_issued(OpId op) const { return op.number() != 0 && op.number() <= issued_[op.is_point_to_point() ? 1 : 0]; }

  /// Uses up a number for an op whose caller could not get the lane.
  void skip(OpKind kind) { ++skipped_[is_point_to_point(kind) ? 1 : 0]; }

 private:
  struct Pair {
    std::uint32_t sends;
    std::uint32_t receives;
  };
  struct Free {
    void operator()(Pair* pairs) const { std::free(pairs); }
  };

  std::uint64_t issued_[2] = {};
  std::atomic<std::uint32_t> skipped_[2] = {};
  std::uint32_t peer_count_ = 0;
  std::unique_ptr<Pair[], Free> pairs_;
};

}  // namespace hccl_diag::api
