#include "adapters/mpi/comm_names.hpp"

#include "support/hash.hpp"
#include "support/text.hpp"

namespace hccl_diag::mpi {
namespace {

/// Leaves room for one more step within the 127 bytes that a name may have.
std::string shortened(std::string_view name) {
  constexpr std::size_t longest_parent = 80;
  return name.size() <= longest_parent ? std::string(name) : text("comm-{:016x}", hash_bytes(name));
}

}  // namespace

std::string name_of_copy(std::string_view parent, std::string_view how, std::uint32_t ordinal) {
  return text("{}.{}{}", shortened(parent), how, ordinal);
}

std::string name_of_part(std::string_view parent, std::string_view how, std::uint32_t ordinal,
                         std::uint32_t first_member) {
  return text("{}.{}{}@{}", shortened(parent), how, ordinal, first_member);
}

std::string GroupNames::next(std::string_view prefix, std::span<const std::uint32_t> members, int tag) {
  std::string identity = std::to_string(tag);
  for (const std::uint32_t member : members) identity += ',' + std::to_string(member);
  const std::string stem = text("{}-{:012x}", shortened(prefix), hash_bytes(identity) >> 16);
  return text("{}.{}", stem, ++made_[stem]);
}

}  // namespace hccl_diag::mpi
