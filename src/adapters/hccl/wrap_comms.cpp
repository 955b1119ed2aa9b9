// The calls that make, resume and destroy communicators. Making one blocks until all its ranks have come, so it is
// recorded before it is forwarded.
#include <fcntl.h>
#include <hccl_diag/api.h>

#include <cstring>
#include <string>
#include <string_view>

#include "actors/runtime/faults.hpp"
#include "adapters/hccl/follower.hpp"
#include "adapters/hccl/group.hpp"
#include "adapters/hccl/wrapped_call.hpp"
#include "support/descriptor.hpp"
#include "support/hash.hpp"
#include "support/loaded_library.hpp"

using namespace hccl_diag;
using namespace hccl_diag::wrapper;

namespace {

template <class Field>
Field field_at(const void* bytes, std::size_t offset) {
  Field field;
  std::memcpy(&field, static_cast<const char*>(bytes) + offset, sizeof field);
  return field;
}

/// The name in an HcclCommConfig, or null. In an older CANN the struct ends before the name.
const char* name_in(const void* config) {
  constexpr std::size_t magic_offset = 8;
  constexpr std::uint32_t magic = 0xf0f0f0f0;
  constexpr std::size_t name_offset = 32;
  constexpr std::size_t name_size = 128;
  const bool has_name = config != nullptr && field_at<std::size_t>(config, 0) >= name_offset + name_size &&
                        field_at<std::uint32_t>(config, magic_offset) == magic;
  return has_name ? static_cast<const char*>(config) + name_offset : nullptr;
}

/// It must be inlined to see the wrapper's caller.
[[gnu::always_inline]] inline HcclDiagCreation creation_of(uint32_t rank, uint32_t size, const void* config) {
  HcclDiagCreation creation = HCCL_DIAG_CREATION_INIT;
  creation.rank = rank;
  creation.rank_count = size;
  creation.name = name_in(config);
  creation.call_site = __builtin_return_address(0);
  return creation;
}

HcclDiagCreation with_root_info(HcclDiagCreation creation, const void* root_info) {
  constexpr std::size_t root_info_size = 4108;
  if (root_info != nullptr) creation.identity = hash_bytes({static_cast<const char*>(root_info), root_info_size});
  return creation;
}

/// Reads the rank table itself, since hosts may keep it under different paths. It has one "rank_id" for each rank.
HcclDiagCreation with_rank_table(HcclDiagCreation creation, const char* path) {
  constexpr std::size_t most_bytes = 64 << 20;
  if (path == nullptr || Follower::get() == nullptr) return creation;
  runtime::contain_faults([&] {
    const Descriptor file(path, O_RDONLY | O_NONBLOCK);
    std::string table;
    for (std::string piece; table.size() < most_bytes; table += piece) {
      piece = file.read_from(table.size(), 64 << 10).value_or("");
      if (piece.empty()) break;
    }
    creation.identity = hash_bytes(table);
    constexpr std::string_view key = "\"rank_id\"";
    for (auto at = table.find(key); at != std::string::npos; at = table.find(key, at + 1)) ++creation.rank_count;
    if (creation.rank_count <= creation.rank) creation.rank_count = 0;
  });
  return creation;
}

enum class InGroup { put_off, made_at_once };

/// Inside a group HCCL may return success and leave the handle as it was, so it is read only at the group's end.
HcclResult create(const HcclDiagCreation& described, HcclComm* handle, InGroup in_group, auto&& real) {
  WrappedCall call;
  if (!call.is_outermost() || handle == nullptr) return call.forward(real);
  Creation creation{.handle = handle};
  hccl_diag_creation_begin(&described, &creation.pending);
  const HcclResult result = call.forward(real);
  if (Group* const group = Group::current();
      group != nullptr && in_group == InGroup::put_off && result == HCCL_SUCCESS) {
    group->add(creation);
  } else {
    creation.finish(result == HCCL_SUCCESS);
  }
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

HcclResult HcclCommInitRootInfo(uint32_t size, const void* root_info, uint32_t rank, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitRootInfo);
  return create(with_root_info(creation_of(rank, size, nullptr), root_info), comm, InGroup::put_off,
                [&] { return real(size, root_info, rank, comm); });
}

HcclResult HcclCommInitRootInfoConfig(uint32_t size, const void* root_info, uint32_t rank, const void* config,
                                      HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitRootInfoConfig);
  return create(with_root_info(creation_of(rank, size, config), root_info), comm, InGroup::put_off,
                [&] { return real(size, root_info, rank, config, comm); });
}

HcclResult HcclCommInitClusterInfo(const char* rank_table, uint32_t rank, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitClusterInfo);
  return create(with_rank_table(creation_of(rank, 0, nullptr), rank_table), comm, InGroup::put_off,
                [&] { return real(rank_table, rank, comm); });
}

HcclResult HcclCommInitClusterInfoConfig(const char* rank_table, uint32_t rank, void* config, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitClusterInfoConfig);
  return create(with_rank_table(creation_of(rank, 0, config), rank_table), comm, InGroup::put_off,
                [&] { return real(rank_table, rank, config, comm); });
}

HcclResult HcclCreateSubCommConfig(HcclComm* parent, uint32_t size, uint32_t* ranks, uint64_t id, uint32_t rank,
                                   void* config, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCreateSubCommConfig);
  const auto make = [&] { return real(parent, size, ranks, id, rank, config, comm); };
  // Without ranks the caller says that it is no member, and HCCL leaves the handle alone.
  if (ranks == nullptr || parent == nullptr) return make();
  HcclDiagCreation creation = creation_of(rank, size, config);
  creation.parent = *parent;
  creation.parent_ranks = ranks;
  creation.identity = id + hash_bytes({reinterpret_cast<const char*>(ranks), size * sizeof *ranks});
  return create(creation, comm, InGroup::made_at_once, make);
}

/// After a fault, the ops that had not run never will.
HcclResult HcclCommResume(HcclComm comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommResume);
  stop_following({.comm = comm});
  WrappedCall call;
  const HcclResult result = call.forward([&] { return real(comm); });
  if (result != HCCL_SUCCESS || !call.is_outermost()) return result;
  hccl_diag_card_note(comm, HCCL_DIAG_NOTE_RESUMED, 0);
  if (Follower* const follower = Follower::find()) follower->resume();
  return result;
}

/// A fused operator is given its communicator by name.
HcclResult HcclGetCommName(HcclComm comm, char* name) {
  HCCL_DIAG_DECLARE_REAL(HcclGetCommName);
  WrappedCall call;
  const HcclResult result = call.forward([&] { return real(comm, name); });
  if (result == HCCL_SUCCESS && call.is_outermost()) hccl_diag_card_note(comm, HCCL_DIAG_NOTE_NAME_ASKED, 0);
  return result;
}

/// The host library wraps this one too, and passes it on to HCCL.
HcclResult HcclCommDestroy(HcclComm comm) {
  stop_following({.comm = comm});
  if (Follower* const follower = Follower::find()) follower->graphs().forget_comm(comm);
  decltype(HcclCommDestroy)* destroy = nullptr;
  LoadedLibrary::find(HCCL_DIAG_HOST_SONAME).bind(destroy, "HcclCommDestroy");
  if (destroy == nullptr) return static_cast<HcclResult>(refuse_missing("HcclCommDestroy"));
  WrappedCall call;
  return call.forward([&] { return destroy(comm); });
}
}
#pragma GCC visibility pop
