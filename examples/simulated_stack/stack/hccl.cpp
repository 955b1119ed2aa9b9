#include "stack/hccl.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <string>
#include <utility>

namespace simulated {

struct Comm {
  std::string name;
  u32 rank = 0;
  u32 size = 0;
  u64 key = 0;                ///< Equal on all members. A resume changes it, so that no later op meets an earlier one.
  std::set<u64> kinds_begun;  ///< The kinds of collective whose links are set up.
};

namespace {

constexpr int bad_parameter = 1;
constexpr int null_pointer = 2;

enum Series : u64 { creation, collectives, fused, all_reduce, reduce_scatter, all_gather, broadcast, barrier, pairs };

/// What a thread has put off until its outermost HcclGroupEnd.
struct Group {
  /// A communicator's transfers all run on the stream of its first.
  struct Launch {
    Comm* comm;
    Stream* stream;
    std::vector<Transfer> transfers;
  };

  int depth = 0;
  std::vector<std::function<void()>> creations;
  std::vector<Launch> launches;
  std::vector<Comm*> destructions;
};
thread_local Group group;

u64 bytes_of(u64 count, u32 type) {
  constexpr u64 sizes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16};
  return count * (type < std::size(sizes) ? sizes[type] : 1);
}

int create(Comm made, const CommConfig* config, Comm** comm) {
  if (made.rank >= made.size) return bad_parameter;
  if (config != nullptr && config->size > offsetof(CommConfig, name) && config->name[0] != 0) made.name = config->name;
  HcclGroupStart();
  group.creations.emplace_back([made, comm] {
    Card::get().meet_on_host(mix(made.key, creation), made.size);
    *comm = new Comm(made);
  });
  return HcclGroupEnd();
}

int launch(const Transfer& transfer, Comm* comm, Stream* stream) {
  HcclGroupStart();
  auto found = std::ranges::find(group.launches, comm, &Group::Launch::comm);
  if (found == group.launches.end()) found = group.launches.insert(found, {comm, stream});
  found->transfers.push_back(transfer);
  return HcclGroupEnd();
}

int launch_collective(Series kind, u64 bytes, Comm* comm, Stream* stream) {
  if (comm == nullptr || stream == nullptr) return null_pointer;
  if (comm->kinds_begun.insert(kind).second) Card::get().meet_on_host(mix(comm->key, kind), comm->size);
  return launch({mix(comm->key, collectives), comm->size, bytes}, comm, stream);
}

int launch_message(const BatchItem& item, Comm* comm, Stream* stream) {
  if (comm == nullptr || stream == nullptr) return null_pointer;
  if (item.peer >= comm->size) return bad_parameter;
  const u64 pair = item.is_receive != 0 ? mix(item.peer, comm->rank) : mix(comm->rank, item.peer);
  return launch({mix(mix(comm->key, pairs), pair), 2, bytes_of(item.count, item.type)}, comm, stream);
}

}  // namespace

int HcclCommInitRootInfo(u32 size, const RootInfo* root, u32 rank, Comm** comm) {
  return HcclCommInitRootInfoConfig(size, root, rank, nullptr, comm);
}

int HcclCommInitRootInfoConfig(u32 size, const RootInfo* root, u32 rank, const CommConfig* config, Comm** comm) {
  if (root == nullptr || comm == nullptr) return null_pointer;
  const u64 key = std::hash<std::string_view>()({root->bytes, sizeof root->bytes});
  return create({"127.0.0.1%lo_60000_0_" + std::to_string(key), rank, size, key}, config, comm);
}

int HcclCreateSubCommConfig(Comm** parent, u32 size, u32* ranks, u64 id, u32 rank, CommConfig* config, Comm** comm) {
  if (ranks == nullptr) return id == UINT32_MAX ? 0 : null_pointer;
  const u64 key = mix(mix((*parent)->key, id), ranks[0]);
  return create({(*parent)->name + "_sub_" + std::to_string(id), rank, size, key}, config, comm);
}

int HcclCommDestroy(Comm* comm) {
  HcclGroupStart();
  group.destructions.push_back(comm);
  return HcclGroupEnd();
}

int HcclCommResume(Comm* comm) {
  comm->key = mix(comm->key, pairs + 1);
  Card::get().is_aborting = false;
  return 0;
}

int HcclGetCommName(Comm* comm, char* name) {
  if (comm == nullptr) return null_pointer;
  name[comm->name.copy(name, sizeof(CommConfig::name) - 1)] = 0;
  return 0;
}

int HcclGetRankId(Comm* comm, u32* rank) {
  if (comm == nullptr) return null_pointer;
  *rank = comm->rank;
  return 0;
}

int HcclGetRankSize(Comm* comm, u32* size) {
  if (comm == nullptr) return null_pointer;
  *size = comm->size;
  return 0;
}

int HcclGroupStart() {
  ++group.depth;
  return 0;
}

int HcclGroupEnd() {
  if (group.depth == 0) return bad_parameter;
  if (--group.depth > 0) return 0;
  const Group ended = std::exchange(group, {});
  for (const auto& make : ended.creations) make();
  for (const Group::Launch& each : ended.launches) Card::get().launch_transfers(*each.stream, each.transfers);
  for (const Comm* comm : ended.destructions) delete comm;
  return 0;
}

int HcclSend(void* buffer, u64 count, u32 type, u32 peer, Comm* comm, Stream* stream) {
  return launch_message({0, buffer, count, type, peer}, comm, stream);
}

int HcclRecv(void* buffer, u64 count, u32 type, u32 peer, Comm* comm, Stream* stream) {
  return launch_message({1, buffer, count, type, peer}, comm, stream);
}

int HcclBatchSendRecv(BatchItem* items, u32 count, Comm* comm, Stream* stream) {
  int status = HcclGroupStart();
  for (u32 index = 0; index < count && status == 0; ++index) status = launch_message(items[index], comm, stream);
  HcclGroupEnd();
  return status;
}

int HcclAllReduce(void* /*in*/, void* /*out*/, u64 count, u32 type, u32 /*reduce*/, Comm* comm, Stream* stream) {
  return launch_collective(all_reduce, bytes_of(count, type), comm, stream);
}

int HcclReduceScatter(void* /*in*/, void* /*out*/, u64 count, u32 type, u32 /*reduce*/, Comm* comm, Stream* stream) {
  return launch_collective(reduce_scatter, bytes_of(count, type), comm, stream);
}

int HcclAllGather(void* /*in*/, void* /*out*/, u64 count, u32 type, Comm* comm, Stream* stream) {
  return launch_collective(all_gather, bytes_of(count, type), comm, stream);
}

int HcclBroadcast(void* /*buffer*/, u64 count, u32 type, u32 /*root*/, Comm* comm, Stream* stream) {
  return launch_collective(broadcast, bytes_of(count, type), comm, stream);
}

int HcclBarrier(Comm* comm, Stream* stream) { return launch_collective(barrier, 0, comm, stream); }

int simulated_launch_fused(u64 bytes, Comm* comm, Stream* stream) {
  return launch({mix(comm->key, fused), comm->size, bytes}, comm, stream);
}

}  // namespace simulated
