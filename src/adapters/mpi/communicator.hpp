#pragma once

#include <hccl_diag/api.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "adapters/mpi/abi.hpp"

namespace hccl_diag::mpi {

/// Who is in a communicator. An intercommunicator counts as one of both its groups, in the same order on both sides.
struct Membership {
  std::vector<std::uint32_t> members;  ///< Ranks in MPI_COMM_WORLD.
  std::uint32_t rank = 0;              ///< This process's index in `members`.
  std::uint32_t first_peer = 0;        ///< The index of the process that MPI calls address as 0.
  bool two_groups = false;

  /// Empty if a member is outside MPI_COMM_WORLD.
  static std::optional<Membership> of(Comm comm);
};

/// An MPI communicator, or a file, window or persistent collective with an order of calls of its own, as the library
/// knows it. Pending requests keep it alive after MPI_Comm_free.
class Communicator {
 public:
  Communicator(Comm comm, std::string name, Membership membership);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  Comm mpi() const { return comm_; }
  const std::string& name() const { return name_; }
  const Membership& membership() const { return membership_; }
  std::uint32_t rank() const { return membership_.rank; }
  std::size_t size() const { return membership_.members.size(); }

  /// The source or destination of an MPI call as one of our ranks.
  std::uint32_t peer(int mpi_rank) const {
    return mpi_rank < 0 ? HCCL_DIAG_NO_RANK : membership_.first_peer + static_cast<std::uint32_t>(mpi_rank);
  }

  /// Counts a collective call that makes communicators. Every rank gets the same number for the same call.
  std::uint32_t next_ordinal() { return ++calls_that_made_others_; }

  HcclDiagToken begin(const HcclDiagOp& op) const;
  void mark(HcclDiagToken token, HcclDiagOpMark mark) const { hccl_diag_op_mark(handle_, token, mark); }
  void end(HcclDiagToken token, HcclDiagOutcome outcome) const;
  void end_cancelled(HcclDiagToken token, const HcclDiagOp& op) const;

  /// Ends a receive or probe with the sender, tag and size that `status` holds.
  void end_with_message(HcclDiagToken token, HcclDiagOutcome outcome, const Status* status) const;

 private:
  Comm comm_;
  std::string name_;
  Membership membership_;
  HcclComm handle_ = nullptr;
  std::atomic<std::uint32_t> calls_that_made_others_ = 0;
};

}  // namespace hccl_diag::mpi
