#include "cli/mpi/mpi_team.hpp"

#include <mpi.h>

#include <algorithm>

namespace hccl_diag::cli {
namespace {

/// In place of a message's size.
constexpr std::uint64_t has_failed = UINT64_MAX;
/// MPI counts in ints.
constexpr std::size_t max_piece_bytes = 1 << 30;

std::size_t ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return static_cast<std::size_t>(answer);
}

int piece_size(std::size_t size, std::size_t offset) {
  return static_cast<int>(std::min(size - offset, max_piece_bytes));
}

}  // namespace

MpiTeam::MpiTeam() : Team(ask_world(MPI_Comm_rank), ask_world(MPI_Comm_size)) {}

std::vector<std::uint64_t> MpiTeam::exchange_sizes(const std::vector<std::uint64_t>& outgoing) const {
  std::vector<std::uint64_t> incoming(size());
  MPI_Alltoall(outgoing.data(), 1, MPI_UINT64_T, incoming.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  return incoming;
}

std::vector<std::string> MpiTeam::exchange(std::span<const std::string_view> outgoing) const {
  std::vector<std::uint64_t> sizes;
  for (const std::string_view message : outgoing) sizes.push_back(message.size());
  sizes = exchange_sizes(sizes);
  if (std::ranges::count(sizes, has_failed) != 0) throw PartnerFailed();

  std::vector<std::string> incoming(size());
  std::vector<MPI_Request> requests;
  for (std::size_t partner = 0; partner < size(); ++partner) {
    std::string& in = incoming[partner];
    const std::string_view out = outgoing[partner];
    in.resize(sizes[partner]);
    for (std::size_t offset = 0; offset < in.size(); offset += max_piece_bytes) {
      MPI_Irecv(in.data() + offset, piece_size(in.size(), offset), MPI_BYTE, static_cast<int>(partner), 0,
                MPI_COMM_WORLD, &requests.emplace_back());
    }
    for (std::size_t offset = 0; offset < out.size(); offset += max_piece_bytes) {
      MPI_Isend(out.data() + offset, piece_size(out.size(), offset), MPI_BYTE, static_cast<int>(partner), 0,
                MPI_COMM_WORLD, &requests.emplace_back());
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return incoming;
}

std::size_t MpiTeam::finish(bool failed) const {
  const std::vector<std::uint64_t> marks = exchange_sizes(std::vector(size(), failed ? has_failed : 0));
  return static_cast<std::size_t>(std::ranges::find(marks, has_failed) - marks.begin());
}

}  // namespace hccl_diag::cli
