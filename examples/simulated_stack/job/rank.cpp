#include "job/rank.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "job/task_queue.hpp"
#include "stack/acl_rt.hpp"
#include "stack/hccl.hpp"

namespace simulated {
namespace {

constexpr u32 fp32 = 4;
constexpr u32 sum = 0;

Nanos from_ms(double milliseconds) { return static_cast<Nanos>(milliseconds * 1e6); }

/// As in torch_npu, each communicator has a stream of its own.
struct ProcessGroup {
  Comm* comm = nullptr;
  Stream* stream = nullptr;
};

class Rank {
 public:
  Rank(const Options& options, int rank)
      : options_(options), rank_(rank), device_(options.reverse_cards ? options.ranks - 1 - rank : rank) {}

  TrainingTime run() {
    open_card();
    make_groups();
    const Nanos begin = now();
    if (options_.graph) capture_step();
    const int sync_every = options_.sync[std::min<std::size_t>(rank_, options_.sync.size() - 1)];
    for (step_ = 0; step_ < options_.steps; ++step_) {
      if (step_ == options_.resume_step) recover();
      if (step_ == options_.fault_step && options_.fault == "missing-later") make_later_group();
      sleep_until(now() + from_ms(options_.host_ms + (has("slow-host") ? options_.delay_ms : 0)));
      graph_ != nullptr ? replay_step() : launch_step();
      if (sync_every != 0 && (step_ + 1) % sync_every == 0) synchronize();
    }
    synchronize();
    const Nanos end = now();
    close_card();
    return {begin, end};
  }

 private:
  bool has(const char* fault) const { return rank_ == options_.fault_rank && options_.fault == fault; }
  int replicas() const { return options_.ranks / options_.stages; }
  int stage() const { return rank_ / replicas(); }
  u64 op_bytes() const { return from_ms(options_.op_ms) * Card::bytes_per_nanosecond; }

  void say(const std::string& what) const {
    std::printf("rank %d: %s\n", rank_, what.c_str());
    std::fflush(stdout);
  }

  [[noreturn]] void stop(const std::string& why) const {
    say(why);
    for (;;) pause();
  }

  void check(int status) const {
    if (status != 0) stop("stops on error " + std::to_string(status));
  }

  void open_card() {
    card_.settings = {.kernel_factor = has("slow-card") ? options_.factor : 1,
                      .link_factor = has("slow-link") ? options_.factor : 1,
                      .jitter = options_.jitter,
                      .seed = static_cast<u64>(options_.seed),
                      .queue_depth = static_cast<u32>(options_.queue)};
    check(aclInit(nullptr));
    check(aclrtSetDevice(device_));
    check(aclrtCreateStream(&compute_));
    check(aclrtCreateEventWithFlag(&event_, sync_flag));
    if (options_.task_queue) queue_.emplace().push([this] { check(aclrtSetDevice(device_)); });
  }

  void close_card() {
    queue_.reset();
    if (graph_ != nullptr) check(aclmdlRIDestroy(graph_));
    for (Comm* const comm : comms_) check(HcclCommDestroy(comm));
    check(aclrtDestroyEvent(event_));
    check(aclrtResetDevice(device_));
    check(aclFinalize());
  }

  ProcessGroup make_group(const std::string& name, int size, int rank) {
    RootInfo root;
    CommConfig config;
    std::snprintf(root.bytes, sizeof root.bytes, "%s of job %d", name.c_str(), getppid());
    if (name != "unnamed") name.copy(config.name, sizeof config.name - 1);
    if (name == "group_name_0" && options_.launcher == "torchrun") config.world_rank = rank_;
    // A handle is whatever the stack held until HCCL writes it.
    ProcessGroup group{.comm = reinterpret_cast<Comm*>(0xdead0)};
    if (options_.create_in_group) check(HcclGroupStart());
    check(HcclCommInitRootInfoConfig(size, &root, rank, &config, &group.comm));
    if (options_.create_in_group) check(HcclGroupEnd());
    check(aclrtCreateStream(&group.stream));
    comms_.push_back(group.comm);
    return group;
  }

  void make_groups() {
    const auto name = [](int id) { return "group_name_" + std::to_string(id); };
    if (has("missing-first")) stop("never makes its first communicator");
    if (options_.pairs) pair_ = make_group(name(100 + rank_ / 2), 2, rank_ % 2);
    if (options_.world_name != "absent") data_parallel_ = make_group(options_.world_name, options_.ranks, rank_);
    if (options_.stages > 1) {
      const int replica = rank_ % replicas();
      pipeline_ = make_group(name(200 + replica), options_.stages, stage());
      data_parallel_ = replicas() > 1 ? make_group(name(300 + stage()), replicas(), replica) : ProcessGroup();
    }
    if (options_.fused) {
      fused_ = make_group(name(400), options_.ranks, rank_);
      char name_for_kernel[sizeof(CommConfig::name)];
      check(HcclGetCommName(fused_.comm, name_for_kernel));
    }
  }

  void make_later_group() {
    if (has("missing-later")) stop("never makes a later communicator");
    make_group("group_name_500", options_.ranks, rank_);
  }

  void launch(TaskQueue::Launch call) { queue_ ? queue_->push(std::move(call)) : call(); }

  void drain() {
    if (queue_) queue_->drain();
  }

  void make_wait(Stream* waiting, Stream* awaited) {
    launch([=, this] {
      check(aclrtRecordEvent(event_, awaited));
      check(aclrtStreamWaitEvent(waiting, event_));
    });
  }

  void synchronize() {
    drain();
    const std::string& call = options_.sync_call;
    float loss[2] = {};
    if (call == "stream") check(aclrtSynchronizeStream(compute_));
    if (call == "timeout") check(aclrtSynchronizeStreamWithTimeout(compute_, -1));
    if (call == "device") check(aclrtSynchronizeDevice());
    if (call == "memcpy") check(aclrtMemcpy(&loss[0], sizeof(float), &loss[1], sizeof(float), 2));
    if (call == "event") {
      check(aclrtRecordEvent(event_, compute_));
      check(aclrtSynchronizeEvent(event_));
    }
  }

  void inject_fault() {
    if (has("stuck-host")) stop("the host is stuck");
    if (has("exit")) {
      drain();
      say("exits");
      _exit(1);
    }
    if (has("stuck-card")) launch([this] { card_.launch_stall(*compute_); });
    if (has("failed-card")) {
      launch([this] {
        // It fails in the middle of a kernel, when its host has gone on.
        card_.launch_kernel(*compute_, from_ms(100));
        card_.launch_failure(*compute_, options_.code);
      });
    }
    if (has("stuck-card") || has("failed-card")) say("has launched a kernel that will not end");
  }

  void compute(double milliseconds) {
    if (step_ == options_.fault_step && kernels_in_step_++ == options_.fault_op) inject_fault();
    launch([=, this] {
      card_.launch_kernel(*compute_, from_ms(milliseconds));
      if (options_.fused) check(simulated_launch_fused(op_bytes(), fused_.comm, compute_));
    });
  }

  void all_reduce(ProcessGroup group, bool overlaps) {
    if (group.comm == nullptr) return;
    make_wait(group.stream, compute_);
    launch([=, this] { check(HcclAllReduce(this, this, op_bytes() / 4, fp32, sum, group.comm, group.stream)); });
    if (!overlaps) make_wait(compute_, group.stream);
  }

  void launch_step() {
    if (options_.stages > 1) launch_pipeline();
    for (int op = 0; op < options_.ops; ++op) {
      if (options_.stages == 1) compute(options_.compute_ms);
      all_reduce(data_parallel_, options_.overlap && op + 1 < options_.ops);
    }
    all_reduce(pair_, false);
  }

  enum Message { receive_forward = 1, send_forward = 2, receive_backward = 4, send_backward = 8 };

  /// Forward messages come first, so that plain sends and receives pair up.
  void exchange(int messages) {
    std::vector<BatchItem> items;
    const auto add = [&](Message message, u32 is_receive, int peer) {
      if ((messages & message) == 0 || peer < 0 || peer >= options_.stages) return;
      items.push_back({is_receive, this, op_bytes() / 4, fp32, static_cast<u32>(peer)});
    };
    add(receive_forward, 1, stage() - 1);
    add(send_forward, 0, stage() + 1);
    add(receive_backward, 1, stage() + 1);
    add(send_backward, 0, stage() - 1);
    if (items.empty()) return;
    make_wait(pipeline_.stream, compute_);
    launch([items, this]() mutable {
      const auto [comm, stream] = pipeline_;
      if (options_.messages == "batch") return check(HcclBatchSendRecv(items.data(), items.size(), comm, stream));
      if (options_.messages == "group") check(HcclGroupStart());
      for (const BatchItem& item : items) {
        check(item.is_receive != 0 ? HcclRecv(item.buffer, item.count, item.type, item.peer, comm, stream)
                                   : HcclSend(item.buffer, item.count, item.type, item.peer, comm, stream));
      }
      if (options_.messages == "group") check(HcclGroupEnd());
    });
    make_wait(compute_, pipeline_.stream);
  }

  /// GPipe is 1F1B with every forward pass in the warm-up.
  void launch_pipeline() {
    const int total = options_.microbatches;
    const int warm_up = options_.schedule == "gpipe" ? total : std::min(total, options_.stages - 1 - stage());
    for (int pass = 0; pass < warm_up; ++pass) {
      exchange(receive_forward);
      compute(options_.compute_ms);
      exchange(send_forward);
    }
    if (warm_up < total) exchange(receive_forward);
    for (int pass = warm_up; pass < total; ++pass) {
      compute(options_.compute_ms);
      exchange(send_forward | receive_backward);
      compute(2 * options_.compute_ms);
      exchange(pass + 1 < total ? send_backward | receive_forward : send_backward);
    }
    for (int pass = 0; pass < warm_up; ++pass) {
      exchange(receive_backward);
      compute(2 * options_.compute_ms);
      exchange(send_backward);
    }
  }

  void capture_step() {
    check(aclmdlRICaptureBegin(compute_, 0));
    launch_step();
    drain();
    check(aclmdlRICaptureEnd(compute_, &graph_));
  }

  void replay_step() {
    if (step_ == options_.fault_step) inject_fault();
    launch([this] { check(aclmdlRIExecuteAsync(graph_, compute_)); });
  }

  /// Rank 0 launches nothing, so the others' ops can never run.
  void recover() {
    synchronize();
    for (int op = 0; op < rank_ % 4; ++op) all_reduce(data_parallel_, false);
    drain();
    sleep_until(now() + from_ms(30));
    check(aclrtDeviceTaskAbort(device_, 0));
    sleep_until(now() + from_ms(30));
    for (Comm* const comm : comms_) check(HcclCommResume(comm));
  }

  const Options& options_;
  const int rank_;
  const int device_;
  Card& card_ = Card::get();
  std::optional<TaskQueue> queue_;
  Stream* compute_ = nullptr;
  Event* event_ = nullptr;
  Graph* graph_ = nullptr;
  std::vector<Comm*> comms_;
  ProcessGroup data_parallel_;
  ProcessGroup pipeline_;
  ProcessGroup pair_;
  ProcessGroup fused_;
  int step_ = -1;
  int kernels_in_step_ = 0;  ///< Counted in the step of the fault only.
};

}  // namespace

TrainingTime run_rank(const Options& options, int rank) { return Rank(options, rank).run(); }

}  // namespace simulated
