#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "job/team/team.hpp"

namespace hccl_diag::cli {

/// Thrown out of an exchange when another process has given up, and has said why.
struct PartnerFailed : std::exception {};

/// The processes of MPI_COMM_WORLD. MPI must be initialised.
class MpiTeam final : public collectives::Team {
 public:
  MpiTeam();

  std::vector<std::string> exchange(std::span<const std::string_view> outgoing) const override;

  /// Each process calls this once at its end, unless it has met `PartnerFailed`. A failure ends the others' next
  /// exchange, so none waits for ever. Returns the first process that failed, or `size()`.
  std::size_t finish(bool failed) const;

 private:
  std::vector<std::uint64_t> exchange_sizes(const std::vector<std::uint64_t>& outgoing) const;
};

}  // namespace hccl_diag::cli
