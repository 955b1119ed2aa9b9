#include "cli/mpi/mpi_team.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdint>

namespace hccl_diag::cli {
namespace {

/// A process that has failed sends this in place of its message's size.
constexpr std::uint64_t has_failed = UINT64_MAX;

std::size_t ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return static_cast<std::size_t>(answer);
}

std::vector<std::uint64_t> exchange_sizes(std::uint64_t own) {
  std::vector<std::uint64_t> sizes(ask_world(MPI_Comm_size));
  MPI_Allgather(&own, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  return sizes;
}

std::vector<std::string> exchange(const std::string& own) {
  const std::vector<std::uint64_t> sizes = exchange_sizes(own.size());
  if (std::ranges::count(sizes, has_failed) != 0) throw PartnerFailed();
  std::vector<std::string> messages(sizes.size());
  messages[ask_world(MPI_Comm_rank)] = own;
  for (std::size_t sender = 0; sender < sizes.size(); ++sender) {
    std::string& message = messages[sender];
    message.resize(sizes[sender]);
    for (std::size_t offset = 0; offset < message.size(); offset += INT_MAX) {
      const auto size = static_cast<int>(std::min<std::size_t>(message.size() - offset, INT_MAX));
      MPI_Bcast(message.data() + offset, size, MPI_BYTE, static_cast<int>(sender), MPI_COMM_WORLD);
    }
  }
  return messages;
}

}  // namespace

Team mpi_team() { return {ask_world(MPI_Comm_rank), ask_world(MPI_Comm_size), exchange}; }

std::size_t finish_team(bool failed) {
  const std::vector<std::uint64_t> marks = exchange_sizes(failed ? has_failed : 0);
  return static_cast<std::size_t>(std::ranges::find(marks, has_failed) - marks.begin());
}

}  // namespace hccl_diag::cli
