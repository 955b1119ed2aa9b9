#include "adapters/mpi/communicator.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "adapters/mpi/real.hpp"

namespace hccl_diag::mpi {
namespace {

/// The world ranks of the group that `get_group` takes from `comm`.
std::vector<int> world_ranks(Real& get_group, Comm comm) {
  Opaque group{};
  Opaque world{};
  get_group(comm, &group);
  REAL(Comm_group)(Comm{abi().world}, &world);
  int size = 0;
  REAL(Group_size)(group, &size);

  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> translated = ranks;
  // Open MPI's translation takes quadratic time, which the world itself need not pay.
  if (group != world) REAL(Group_translate_ranks)(group, size, ranks.data(), world, translated.data());
  REAL(Group_free)(&group);
  REAL(Group_free)(&world);
  return translated;
}

}  // namespace

std::optional<Membership> Membership::of(Comm comm) {
  int rank = 0;
  int two_groups = 0;
  REAL(Comm_rank)(comm, &rank);
  REAL(Comm_test_inter)(comm, &two_groups);
  Membership membership{.rank = static_cast<std::uint32_t>(rank), .two_groups = two_groups != 0};

  std::vector<int> all = world_ranks(REAL(Comm_group), comm);
  if (membership.two_groups) {
    const std::vector<int> remote = world_ranks(REAL(Comm_remote_group), comm);
    if (all < remote) {
      membership.first_peer = static_cast<std::uint32_t>(all.size());
      all.insert(all.end(), remote.begin(), remote.end());
    } else {
      membership.rank += static_cast<std::uint32_t>(remote.size());
      all.insert(all.begin(), remote.begin(), remote.end());
    }
  }
  if (std::find(all.begin(), all.end(), undefined) != all.end()) return std::nullopt;
  membership.members.assign(all.begin(), all.end());
  return membership;
}

Communicator::Communicator(Comm comm, std::string name, Membership membership)
    : comm_(comm), name_(std::move(name)), membership_(std::move(membership)) {
  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
  description.name = name_.c_str();
  description.rank = membership_.rank;
  description.rank_count = static_cast<std::uint32_t>(size());
  description.members = membership_.members.data();
  // The library refuses calls on a null handle, so after a failure this communicator just goes unrecorded.
  if (hccl_diag_comm_create(&description, &handle_) != HCCL_SUCCESS) handle_ = nullptr;
}

Communicator::~Communicator() { hccl_diag_comm_destroy(handle_); }

HcclDiagToken Communicator::begin(const HcclDiagOp& op) const {
  HcclDiagToken token = 0;
  return hccl_diag_op_begin(handle_, &op, &token) == HCCL_SUCCESS ? token : 0;
}

void Communicator::end(HcclDiagToken token, HcclDiagOutcome outcome) const {
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = outcome;
  hccl_diag_op_end(handle_, token, &end);
}

void Communicator::end_cancelled(HcclDiagToken token, const HcclDiagOp& op) const {
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = HCCL_DIAG_CANCELLED;
  end.peer = op.peer;
  end.tag = op.tag;
  hccl_diag_op_end(handle_, token, &end);
}

void Communicator::end_with_message(HcclDiagToken token, HcclDiagOutcome outcome, const Status* status) const {
  LargeCount bytes = 0;
  REAL(Get_elements_x)(status, Type{abi().byte}, &bytes);
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = outcome;
  end.peer = peer(abi().source_of(status));
  end.tag = abi().tag_of(status);
  end.bytes = static_cast<std::uint64_t>(std::max<LargeCount>(bytes, 0));
  hccl_diag_op_end(handle_, token, &end);
}

}  // namespace hccl_diag::mpi
