#include "tests/replay/device_side.hpp"

#include <hccl_diag/device.h>

#include <map>
#include <set>

#include "tests/replay/libraries.hpp"

namespace hccl_diag::replay {
namespace {

/// What the stand-in for the card's kernel library answers. The adapter's callbacks take no context.
struct KernelAnswers {
  HcclComm current_comm = nullptr;
  std::uint32_t queue_task = 0;
  std::uint64_t kernel_task = 0;
  std::uint32_t kernel_stream = 0;
} kernel_answers;

// A thread's handle is its stream id, with a bit that keeps it from being 0.
constexpr std::uint64_t thread_mark = std::uint64_t{1} << 32;

HcclDiagDeviceAdapter stand_in_adapter(std::uint64_t (*now)()) {
  HcclDiagDeviceAdapter adapter = HCCL_DIAG_DEVICE_ADAPTER_INIT;
  adapter.task_exceptions = 1;
  adapter.current_comm = [] { return kernel_answers.current_comm; };
  adapter.notify_id = [](std::uint64_t /*thread*/, std::uint32_t index, std::uint32_t* id) {
    constexpr std::uint32_t notify_count = 4;
    constexpr std::uint32_t first_id = 700;
    *id = first_id + index;
    return index < notify_count ? HCCL_SUCCESS : HCCL_E_PTR;
  };
  adapter.next_task = adapter.last_task = [](std::uint64_t thread, std::uint32_t* task, std::uint32_t* stream) {
    *task = kernel_answers.queue_task;
    *stream = static_cast<std::uint32_t>(thread);
    return HCCL_SUCCESS;
  };
  adapter.kernel_ids = [](std::uint64_t* task, std::uint32_t* stream) -> std::int32_t {
    *task = kernel_answers.kernel_task;
    *stream = kernel_answers.kernel_stream;
    return 0;
  };
  adapter.now = now;
  return adapter;
}

class DeviceSide final : public Side {
 public:
  explicit DeviceSide(std::uint64_t (*now)()) : adapter_(stand_in_adapter(now)) { install_adapter(); }

  std::optional<Json> run(const std::string& action, const Fields& step) override {
    std::optional<std::string> name = step.nullable_text("comm");
    if (action == "comm") return create(step, name);
    if (action == "destroy") return result_code(REPLAY_FIND(library_, hccl_diag_device_comm_destroy)(handle_in(step)));
    if (action == "thread") return add_thread(step);
    if (action == "reg") return register_op(step, pointer_to(name));
    if (action == "task") return add_tasks(step);
    if (action == "poll") return result_code(REPLAY_FIND(library_, hccl_diag_device_poll)());
    if (action == "device_op")
      return result_code(REPLAY_FIND(library_, HcommProfilingReportDeviceOp)(pointer_to(name)));
    if (action == "kernel_start" || action == "kernel_end") {
      kernel_answers.queue_task = step.number<std::uint32_t>("sq_task");
      auto* report = action == "kernel_start" ? REPLAY_FIND(library_, HcommProfilingReportKernelStartTask)
                                              : REPLAY_FIND(library_, HcommProfilingReportKernelEndTask);
      return result_code(report(thread_in(step), pointer_to(name)));
    }
    if (action == "soc") {
      adapter_.chip = chip_of(step);
      return result_code(install_adapter());
    }
    if (action == "use") {
      kernel_answers.current_comm = handle_in(step);
      return result_code(HCCL_SUCCESS);
    }
    if (action == "kernel_ids") {
      kernel_answers.kernel_task = step.number("task");
      kernel_answers.kernel_stream = step.number<std::uint32_t>("stream");
      return result_code(HCCL_SUCCESS);
    }
    return std::nullopt;
  }

 private:
  HcclResult install_adapter() const { return REPLAY_FIND(library_, hccl_diag_device_set_adapter)(&adapter_); }

  HcclComm handle_in(const Fields& step) const {
    const auto found = step.is_null("comm") ? handles_.end() : handles_.find(step.text("comm"));
    return found == handles_.end() ? nullptr : found->second;
  }

  /// 0 for a null stream, and for one that no thread has.
  std::uint64_t thread_in(const Fields& step) const {
    const std::uint64_t thread = thread_mark | step.number<std::uint32_t>("stream");
    return !step.is_null("stream") && threads_.contains(thread) ? thread : 0;
  }

  Json create(const Fields& step, std::optional<std::string>& name) {
    const HcclDiagComm description = comm_of(step, name);
    HcclComm handle = nullptr;
    const HcclResult result = REPLAY_FIND(library_, hccl_diag_device_comm_create)(&description, &handle);
    if (result == HCCL_SUCCESS) kernel_answers.current_comm = handles_[step.text("comm")] = handle;
    return result_code(result);
  }

  Json add_thread(const Fields& step) {
    const std::uint64_t thread = thread_mark | step.number<std::uint32_t>("stream");
    threads_.insert(thread);
    return result_code(REPLAY_FIND(library_, hccl_diag_device_add_thread)(handle_in(step), thread));
  }

  Json register_op(const Fields& step, char* name) const {
    auto* const register_op = REPLAY_FIND(library_, HcclDfxRegOpInfoByCommId);
    if (step.flag("null")) return result_code(register_op(name, nullptr));
    HcclDfxOpInfo info = op_info_of(step);
    info.cpuTsThread = thread_in(step);
    info.cpuWaitAicpuNotifyIdx = step.number<std::uint32_t>("notify_idx");
    Json result = result_code(register_op(name, &info));
    result["cpuWaitAicpuNotifyId"] = info.cpuWaitAicpuNotifyId;
    return result;
  }

  Json add_tasks(const Fields& step) const {
    HcclDiagDeviceTask first = HCCL_DIAG_DEVICE_TASK_INIT;
    first.type = task_type_of(step);
    first.link = step.number<std::uint8_t>("link");
    first.transport = step.number<std::uint8_t>("transport", HCCL_DIAG_TRANSPORT_LOCAL);
    first.reduce = step.number<std::uint8_t>("reduce");
    first.stream = step.number<std::uint32_t>("stream");
    first.id = step.number<std::uint32_t>("task");
    first.peer = step.number<std::uint32_t>("remote", HCCL_DIAG_NO_RANK);
    first.notify = step.number<std::uint32_t>("notify");
    first.source = step.number("src");
    first.destination = step.number("dst");
    first.bytes = step.number("size");

    auto* const add_task = REPLAY_FIND(library_, hccl_diag_device_add_task);
    HcclComm comm = handle_in(step);
    const std::uint64_t thread = thread_in(step);
    return repeated(step, [&](std::uint32_t i) {
      HcclDiagDeviceTask task = first;
      task.id += i;
      return add_task(comm, thread, &task);
    });
  }

  // By handle, because the host library has functions of the same names.
  Library library_{library_folder() / "libhcomm_diag.so", RTLD_LOCAL};
  HcclDiagDeviceAdapter adapter_;
  std::map<std::string, HcclComm> handles_;
  std::set<std::uint64_t> threads_;
};

}  // namespace

std::unique_ptr<Side> make_device_side(std::uint64_t (*now)()) { return std::make_unique<DeviceSide>(now); }

}  // namespace hccl_diag::replay
