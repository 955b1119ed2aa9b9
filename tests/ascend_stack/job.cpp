// A job that does what its words say, such as `comm:world:0:4 allreduce:10 destroy`. Like torch_npu, it links some of
// HCCL's calls and takes the others from dlsym.
#include <dlfcn.h>
#include <fcntl.h>
#include <hccl/hcomm_diag.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "stack.hpp"

// An older HCCL lacks them.
#pragma weak HcclDfxRegOpInfoByCommId
#pragma weak HcclProfilingReportOp
#pragma weak HcclReportAicpuKernel
#pragma weak HcclReportAivKernel
#pragma weak HcommRegOpTaskException

#define FROM_DLSYM(name) (reinterpret_cast<decltype(name)*>(dlsym(dlopen("libhccl.so", RTLD_NOW), #name)))

namespace {

constexpr u32 fp16 = 3;
constexpr u32 fp32 = 4;
constexpr u32 sum = 0;
constexpr u32 max = 2;
void* const from = reinterpret_cast<void*>(0x1000);
void* const to = reinterpret_cast<void*>(0x2000);

struct Member {
  HcclComm comm = nullptr;
  int device = 0;
  u32 size = 0;
  StandInStream stream;
};

// Never destroyed, as a runtime's streams outlive the job's own objects.
std::deque<Member>& members = *new std::deque<Member>;
Member* current = nullptr;

void check(HcclResult result) { print_call("result", result); }

/// For a communicator of up to 4 ranks.
void call_each_once(HcclComm comm, StandInStream* stream) {
  const u64 counts[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  StandInItem items[] = {{0, from, 100, fp16, 1}, {1, to, 200, fp16, 2}};
  check(HcclAllReduce(from, to, 1024, fp32, max, comm, stream));
  check(FROM_DLSYM(HcclReduce)(from, to, 11, fp16, sum, 2, comm, stream));
  check(HcclBroadcast(from, 12, fp32, 3, comm, stream));
  check(HcclAllGather(from, to, 13, fp16, comm, stream));
  check(FROM_DLSYM(HcclAllGatherV)(from, 14, to, counts, counts + 4, fp32, comm, stream));
  check(HcclReduceScatter(from, to, 15, fp16, sum, comm, stream));
  check(FROM_DLSYM(HcclReduceScatterV)(from, counts, counts + 4, to, 16, fp32, max, comm, stream));
  check(FROM_DLSYM(HcclScatter)(from, to, 17, fp16, 1, comm, stream));
  check(FROM_DLSYM(HcclAlltoAll)(from, 18, fp32, to, 36, fp16, comm, stream));
  check(FROM_DLSYM(HcclAlltoAllV)(from, counts + 4, counts, fp16, to, counts + 8, counts + 12, fp32, comm, stream));
  check(HcclAlltoAllVC(from, counts, fp32, to, fp16, comm, stream));
  check(HcclSend(from, 19, fp16, 3, comm, stream));
  check(HcclRecv(to, 20, fp32, 0, comm, stream));
  check(FROM_DLSYM(HcclBatchSendRecv)(items, 2, comm, stream));
  check(HcclBarrier(comm, stream));
}

void call_in_group(HcclComm comm, StandInStream* stream) {
  check(HcclGroupStart());
  check(HcclSend(from, 1, fp32, 1, comm, stream));
  check(HcclRecv(to, 1, fp32, 1, comm, stream));
  check(HcclGroupEnd());
}

void call_wrongly(HcclComm comm, StandInStream* stream) {
  HcclDfxOpInfo op{};
  char unknown[] = "unknown";
  check(HcclDfxRegOpInfoByCommId(nullptr, &op));
  check(HcclDfxRegOpInfoByCommId(unknown, &op));
  check(HcclDfxRegOpInfoByCommId(const_cast<char*>(stand_in_name_of(comm)), nullptr));
  check(HcclProfilingReportOp(nullptr, 0));
  check(HcclReportAicpuKernel(comm, 0, nullptr));
  check(HcclReportAivKernel(nullptr, 0));
  check(HcommRegOpTaskException(unknown, nullptr));
  check(HcclAllReduce(from, to, 1, fp32, sum, nullptr, stream));
  check(HcclAllReduce(from, to, 1, fp32, 9, comm, stream));
}

/// Returns when all ranks have come, as a wait for the stream would. They share the file STAND_IN_MEETING.
void meet(u32 rank_count) {
  static auto* const arrivals = static_cast<std::atomic<u32>*>(
      mmap(nullptr, sizeof(u32), PROT_READ | PROT_WRITE, MAP_SHARED, open(std::getenv("STAND_IN_MEETING"), O_RDWR), 0));
  const u32 needed = ((*arrivals)++ / rank_count + 1) * rank_count;
  while (*arrivals < needed) usleep(200);
}

void all_reduce(u32 times) {
  for (u32 i = 0; i < times; ++i) check(HcclAllReduce(from, to, 1024, fp32, sum, current->comm, &current->stream));
}

void use(Member& member) {
  current = &member;
  aclrtSetDevice(member.device);
}

void create(const std::string& name, u32 rank, u32 size, int device) {
  Member& member = members.emplace_back();
  member.device = device;
  member.size = size;
  member.stream.id = static_cast<u32>(members.size()) + 4;
  use(member);
  check(HcclCommInitRootInfoConfig(size, nullptr, rank, name.c_str(), &member.comm));
}

void stay_outside() {
  HcclComm never_set = from;
  check(HcclCreateSubCommConfig(&current->comm, 0, nullptr, UINT32_MAX, 0, nullptr, &never_set));
}

/// Its config is an old CANN's of 32 bytes, and nothing can be read behind it.
void create_from_table(const std::string& path, u32 rank) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* const pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages, page, PROT_READ | PROT_WRITE);
  const u64 config[4] = {sizeof config, 0xf0f0f0f0};
  HcclComm never_set = from;
  check(HcclCommInitClusterInfoConfig(path.c_str(), rank,
                                      std::memcpy(pages + page - sizeof config, config, sizeof config), &never_set));
}

void fork_and_wait() {
  std::fflush(stdout);
  if (fork() == 0) std::exit(HcclCommDestroy(current->comm));
  int status = 0;
  wait(&status);
  print_call("child", status);
}

/// Seen from a preloaded library, which comes earlier, the first search would succeed too.
void search_next() {
  print_call("next finds itself", dlsym(RTLD_NEXT, "stand_in_job") != nullptr);
  print_call("next finds HCCL", dlsym(RTLD_NEXT, "HcclGetRankId") != nullptr);
}

// clang-format off
bool obey(const std::vector<std::string>& parts) {
  const std::string& word = parts[0];
  const auto number = [&](std::size_t i) { return i < parts.size() ? static_cast<u32>(std::stoul(parts[i])) : 0; };
  if (word == "comm") create(parts.at(1), number(2), number(3), static_cast<int>(number(4)));
  else if (word == "table") create_from_table(parts.at(1), number(2));
  else if (word == "outside") stay_outside();
  else if (word == "use") use(members.at(number(1)));
  else if (word == "destroy") check(HcclCommDestroy(current->comm));
  else if (word == "destroy-by-dlsym") check(FROM_DLSYM(HcclCommDestroy)(current->comm));
  else if (word == "allreduce") all_reduce(number(1));
  else if (word == "thread") std::thread([&] { use(members.at(number(1))), all_reduce(number(2)); }).join();
  else if (word == "broadcast") check(HcclBroadcast(from, 1024, fp32, 0, current->comm, &current->stream));
  else if (word == "each") call_each_once(current->comm, &current->stream);
  else if (word == "group") call_in_group(current->comm, &current->stream);
  else if (word == "wrong") call_wrongly(current->comm, &current->stream);
  else if (word == "stall") current->stream.stalls_at = current->stream.issued + 1;
  else if (word == "capture") current->stream.is_capturing = number(1) != 0;
  else if (word == "meet") meet(current->size);
  else if (word == "sleep") usleep(1000 * number(1));
  else if (word == "fork") fork_and_wait();
  else if (word == "next") search_next();
  else if (word == "lookups") stand_in_print_lookup_count();
  else if (word == "events") stand_in_print_event_counts();
  else if (word == "wait") std::puts("waiting"), std::fflush(stdout), std::getchar();
  else return false;
  return true;
}
// clang-format on

}  // namespace

int stand_in_job(int count, char** words) {
  for (int i = 0; i < count; ++i) {
    std::vector<std::string> parts(1);
    for (const char* letter = words[i]; *letter != '\0'; ++letter) {
      if (*letter == ':') {
        parts.emplace_back();
      } else {
        parts.back() += *letter;
      }
    }
    if (!obey(parts)) {
      std::fprintf(stderr, "unknown word: %s\n", words[i]);
      return 2;
    }
  }
  std::fflush(stdout);
  return 0;
}
