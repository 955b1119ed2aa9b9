// Names that all ranks of a communicator arrive at without exchanging a message.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace hccl_diag::mpi {

/// For a copy made by the `ordinal`-th call on `parent` that makes communicators: "world.dup1", "world.file2".
std::string name_of_copy(std::string_view parent, std::string_view how, std::uint32_t ordinal);

/// Likewise for one of several disjoint parts, which their first members tell apart: "world.split2@4".
std::string name_of_part(std::string_view parent, std::string_view how, std::uint32_t ordinal,
                         std::uint32_t first_member);

/// For communicators whose making involves their own members alone, so that no parent can count them.
class GroupNames {
 public:
  /// Each member has seen the same earlier calls with these arguments, and so counts alike: "inter-5f3a09c1.1".
  std::string next(std::string_view prefix, std::span<const std::uint32_t> members, int tag);

 private:
  std::map<std::string, std::uint32_t> made_;
};

}  // namespace hccl_diag::mpi
