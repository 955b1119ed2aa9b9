#include "device/device_state.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>

namespace aicpu {
[[gnu::weak, gnu::visibility("default")]] int GetTaskAndStreamId(std::uint64_t& task, std::uint32_t& stream);
}

namespace hccl_diag::device {
namespace {

constexpr std::uint32_t profiler_module = 36;

/// Initialised as a constant, so that reaching it takes no lock.
constinit union Undestroyed {
  constexpr Undestroyed() : state() {}
  ~Undestroyed() {}
  State state;
} undestroyed;

Time read_cpu_counter() {
#if defined(__aarch64__)
  Time ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#elif defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return static_cast<Time>(time.tv_sec) * 1'000'000'000 + static_cast<Time>(time.tv_nsec);
#endif
}

std::int32_t on_command(std::uint32_t /*control*/, void* data, std::uint32_t /*size*/) {
  if (data == nullptr) return -1;
  profapi::Command command{};
  std::memcpy(&command, data, offsetof(profapi::Command, type) + sizeof command.type);
  if (command.type == profapi::Command::start) State::instance().switches.start(command.mask);
  if (command.type == profapi::Command::stop) State::instance().switches.stop();
  return 0;
}

}  // namespace

TaskQueue* Comm::queue_of(std::uint64_t thread) {
  const auto found = std::ranges::find(queues, thread, &TaskQueue::thread);
  return found == queues.end() ? nullptr : &*found;
}

State& State::instance() { return undestroyed.state; }

bool State::link_to_profiler() {
  if (reporter_) return true;
  profiler_ = profapi::linked_device_profiler();
  if (!profiler_.is_usable()) return false;
  reporter_ = std::make_unique<profapi::DeviceReporter>(profiler_, static_cast<ThreadId>(syscall(SYS_gettid)));
  // If it refuses, profiling stays off, which must not fail the job.
  if (profiler_.register_callback != nullptr) profiler_.register_callback(profiler_module, on_command);
  return true;
}

std::optional<HcclComm> State::create(CommInfo info, bool is_910_series) {
  if (!link_to_profiler()) return std::nullopt;
  Comm comm{.info = std::move(info)};
  comm.info.id = ++last_id_;
  if (is_910_series) comm.op_infos.emplace();
  comms_.push_back(std::move(comm));
  return reinterpret_cast<HcclComm>(std::uintptr_t{last_id_});
}

Comm* State::find(HcclComm handle) {
  const auto id = reinterpret_cast<std::uintptr_t>(handle);
  const auto found = std::ranges::lower_bound(comms_, id, {}, [](const Comm& comm) { return comm.info.id; });
  return found != comms_.end() && found->info.id == id ? &*found : nullptr;
}

bool State::destroy(HcclComm handle) {
  const Comm* comm = find(handle);
  if (comm != nullptr) comms_.erase(comms_.begin() + (comm - comms_.data()));
  return comm != nullptr;
}

void State::poll() {
  if (!reporter_ || profiler_.is_feature_on == nullptr) return;
  const auto if_on = [&](std::uint64_t feature) { return profiler_.is_feature_on(feature) > 0 ? feature : 0; };
  switches.set(if_on(Switches::ops) | if_on(Switches::tasks));
}

void State::add_task(Comm& comm, TaskQueue& queue, profapi::DeviceTask task) {
  if (queue.is_full()) drain(comm, queue);
  if (comm.op) {
    task.op_kind = comm.op->kind;
    task.data_type = comm.op->data_type;
  }
  queue.add({task, comm.op_infos ? comm.op_infos->newest() : 0});
}

void State::drain(const Comm& comm, TaskQueue& queue) {
  if (!queue.has_pending() || !switches.wants(Switches::tasks)) return queue.discard();
  if (switches.take_restart()) reporter_->forget_string_ids();
  reporter_->begin_tasks(comm.info, now());
  queue.drain([&](const profapi::DeviceTask& task) { reporter_->add_task(task); });
  reporter_->end_tasks();
}

void State::report_tasks(Comm& comm) {
  for (TaskQueue& queue : comm.queues) drain(comm, queue);
}

void State::report_op(const Comm& comm, const profapi::DeviceOp& op) {
  if (!switches.wants(Switches::ops)) return;
  if (const auto kernel = kernel_ids()) reporter_->report_op(comm.info, op, *kernel, now());
}

void State::report_edge(profapi::KernelEdge edge, std::uint32_t stream, std::uint32_t task) {
  if (!switches.wants(Switches::ops)) return;
  if (const auto kernel = kernel_ids()) reporter_->report_edge(edge, stream, task, *kernel, now());
}

std::optional<profapi::KernelIds> State::kernel_ids() const {
  std::uint64_t task = 0;
  std::uint32_t stream = 0;
  const bool known = adapter.kernel_ids != nullptr
                         ? adapter.kernel_ids(&task, &stream) == 0
                         : aicpu::GetTaskAndStreamId != nullptr && aicpu::GetTaskAndStreamId(task, stream) == 0;
  if (!known || task > UINT32_MAX) return std::nullopt;
  return profapi::KernelIds{static_cast<std::uint32_t>(task), stream};
}

Time State::now() const { return adapter.now != nullptr ? adapter.now() : read_cpu_counter(); }

}  // namespace hccl_diag::device
