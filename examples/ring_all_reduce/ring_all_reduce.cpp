// Four processes "train" by a ring all-reduce over shared memory, and report each op and task through hccl-diag's
// C API, as a communication library would. Rank 2 is slow in one step out of four.
#include <hccl_diag/api.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

constexpr uint32_t ranks = 4;
constexpr uint32_t slow_rank = 2;
constexpr uint32_t steps = 60;
constexpr uint32_t chunk_size = 16384;
constexpr uint32_t hops = 2 * (ranks - 1);

/// Where a rank's left neighbour puts its chunks. Neighbours are never a whole op apart, so a slot per hop is enough.
struct Inbox {
  sem_t filled;
  // Some CPUs copy five times more slowly between addresses that lie at nearly the same place in their pages.
  alignas(512) float slots[hops][chunk_size];
};

class Ring {
 public:
  Ring(uint32_t rank, Inbox* inboxes) : rank_(rank), inboxes_(inboxes) {
    const uint32_t members[ranks] = {0, 1, 2, 3};
    HcclDiagComm description = HCCL_DIAG_COMM_INIT;
    description.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
    description.name = "ring";
    description.rank = rank;
    description.rank_count = ranks;
    description.members = members;
    hccl_diag_comm_create(&description, &comm_);
  }
  ~Ring() { hccl_diag_comm_destroy(comm_); }

  void begin_step(uint32_t step) { hccl_diag_step(comm_, step); }

  /// If it were inlined, its return address would be its caller's, and so not the line of this call.
  [[gnu::noinline]] void all_reduce(std::vector<float>& data) {
    HcclDiagOp op = HCCL_DIAG_OP_INIT;
    op.kind = HCCL_DIAG_ALL_REDUCE;
    op.flags = HCCL_DIAG_OP_BLOCKING;
    op.data_type = HCCL_DIAG_FP32;
    op.reduce = HCCL_DIAG_SUM;
    op.count = data.size();
    op.call_site = __builtin_return_address(0);
    HcclDiagToken token = 0;
    hccl_diag_op_begin(comm_, &op, &token);

    // Each chunk goes round the ring twice: first gathering the sum, then handing it out.
    const uint32_t left = (rank_ + ranks - 1) % ranks;
    const uint32_t right = (rank_ + 1) % ranks;
    for (uint32_t hop = 0; hop < hops; ++hop) {
      float* sent = &data[(rank_ + hops * ranks - hop) % ranks * chunk_size];
      float* kept = &data[(left + hops * ranks - hop) % ranks * chunk_size];
      const float* received = inboxes_[rank_].slots[hop];
      task(HCCL_DIAG_TASK_SDMA, right, [&] { std::copy_n(sent, chunk_size, inboxes_[right].slots[hop]); });
      task(HCCL_DIAG_TASK_NOTIFY_RECORD, right, [&] { sem_post(&inboxes_[right].filled); });
      task(HCCL_DIAG_TASK_NOTIFY_WAIT, left, [&] { sem_wait(&inboxes_[rank_].filled); });
      if (hop < ranks - 1) {
        task(HCCL_DIAG_TASK_REDUCE_INLINE, HCCL_DIAG_NO_RANK,
             [&] { std::transform(kept, kept + chunk_size, received, kept, std::plus()); });
      } else {
        task(HCCL_DIAG_TASK_SDMA, HCCL_DIAG_NO_RANK, [&] { std::copy_n(received, chunk_size, kept); });
      }
    }
    hccl_diag_op_end(comm_, token, nullptr);
  }

 private:
  /// Does `work`, and reports it as a task of the current op.
  void task(HcclDiagTaskType type, uint32_t peer, const std::function<void()>& work) {
    HcclDiagTask task = HCCL_DIAG_TASK_INIT;
    task.type = type;
    task.flags = HCCL_DIAG_TASK_MAIN_STREAM | HCCL_DIAG_TASK_ENDS_NOW;
    task.id = ++tasks_;
    task.peer = peer;
    task.link = peer == HCCL_DIAG_NO_RANK ? HCCL_DIAG_LINK_ON_CHIP : HCCL_DIAG_LINK_UNKNOWN;
    if (type == HCCL_DIAG_TASK_NOTIFY_RECORD || type == HCCL_DIAG_TASK_NOTIFY_WAIT) {
      task.notify = 1 + (type == HCCL_DIAG_TASK_NOTIFY_RECORD ? peer : rank_);  // It names the inbox.
    } else {
      task.bytes = chunk_size * sizeof(float);
    }
    task.begin = hccl_diag_now();
    work();
    hccl_diag_add_task(comm_, &task);
  }

  uint32_t rank_;
  Inbox* inboxes_;
  HcclComm comm_ = nullptr;
  uint32_t tasks_ = 0;
};

/// Returns whether every sum was right.
bool train(uint32_t rank, Inbox* inboxes) {
  Ring ring(rank, inboxes);
  std::vector<float> gradients(ranks * chunk_size);
  bool right = true;
  for (uint32_t step = 1; step <= steps; ++step) {
    ring.begin_step(step);
    std::this_thread::sleep_for(rank == slow_rank && step % 4 == 0 ? 45ms : 5ms);
    std::ranges::fill(gradients, static_cast<float>(step * (rank + 1)));
    ring.all_reduce(gradients);
    const uint32_t sum = step * ranks * (ranks + 1) / 2;
    right &= std::ranges::all_of(gradients, [&](float value) { return value == static_cast<float>(sum); });
  }
  return right;
}

}  // namespace

int main() {
  void* shared = mmap(nullptr, ranks * sizeof(Inbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return std::perror("mmap"), EXIT_FAILURE;
  auto* inboxes = static_cast<Inbox*>(shared);
  for (uint32_t rank = 0; rank < ranks; ++rank) sem_init(&inboxes[rank].filled, /*pshared=*/1, 0);

  for (uint32_t rank = 0; rank < ranks; ++rank) {
    const pid_t process = fork();
    if (process < 0) return std::perror("fork"), EXIT_FAILURE;
    if (process == 0) return train(rank, inboxes) ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  bool right = true;
  for (int status = 0; wait(&status) > 0;) right &= status == 0;
  std::printf("%u ranks, %u all-reduces: %s\n", ranks, steps, right ? "every sum is right" : "WRONG SUMS");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
