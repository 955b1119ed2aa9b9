#pragma once

#include "events/op.hpp"
#include "hccl_diag/op.h"

namespace hccl_diag::api {

/// What the C API's token holds: the op's id, and in its top bits what the op's end must know of its beginning. That
/// way we keep no table of open ops.
class Token {
 public:
  explicit Token(HcclDiagToken bits) : bits_(bits) {}

  explicit Token(const Op& op) : bits_(op.id.token) {
    if (op.id && op.kind == OpKind::receive) bits_ |= op.peer == no_rank ? from_anyone : from_peer;
  }

  HcclDiagToken bits() const { return bits_; }
  OpId op() const { return {bits_ & ~(from_anyone | from_peer | captured)}; }
  bool receives_from_anyone() const { return (bits_ & from_anyone) != 0; }
  bool receives_from_peer() const { return (bits_ & from_peer) != 0; }

  /// For an op of an observed communicator, whose captured ops have numbers of their own.
  Token as_captured() const { return Token(bits_ == 0 ? 0 : bits_ | captured); }
  bool is_captured() const { return (bits_ & captured) != 0; }

 private:
  static constexpr HcclDiagToken from_anyone = HcclDiagToken{1} << 63;
  static constexpr HcclDiagToken from_peer = HcclDiagToken{1} << 62;
  static constexpr HcclDiagToken captured = HcclDiagToken{1} << 61;

  HcclDiagToken bits_;
};

}  // namespace hccl_diag::api
