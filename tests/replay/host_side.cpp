#include "tests/replay/host_side.hpp"

#include <hccl_diag/api.h>

#include <cstdio>
#include <map>

namespace hccl_diag::replay {
namespace {

/// What the stand-in for the Ascend runtime answers. Its callbacks take no context.
struct RuntimeAnswers {
  std::uint32_t task = 0;
  std::uint32_t stream = 0;
  bool fails = false;
  std::int32_t device = 0;
} runtime_answers;

/// Points into `name`.
HcclDiagCcuDetail ccu_detail_of(const Fields& entry, std::optional<std::string>& name) {
  HcclDiagCcuDetail detail = HCCL_DIAG_CCU_DETAIL_INIT;
  name = entry.nullable_text("name");
  detail.name = pointer_to(name);
  detail.kind = entry.number<std::uint32_t>("kind");
  detail.bytes = entry.number("size");
  detail.cke = entry.number<std::uint32_t>("cke");
  detail.mask = entry.number<std::uint32_t>("mask");
  detail.instruction = entry.number<std::uint16_t>("instr");
  detail.die = entry.number<std::uint8_t>("die");
  detail.mission = entry.number<std::uint8_t>("mission");
  detail.reduce = entry.number<std::uint8_t>("reduce");
  detail.input_type = entry.number<std::uint8_t>("in_type");
  detail.output_type = entry.number<std::uint8_t>("out_type");
  for (const auto& [channel, peer] : entry.pairs("channels")) {
    if (detail.channel_count == HCCL_DIAG_CCU_CHANNELS) break;
    detail.channels[detail.channel_count] = static_cast<std::uint16_t>(channel);
    detail.channel_peers[detail.channel_count++] = static_cast<std::uint32_t>(peer);
  }
  return detail;
}

class HostSide final : public Side {
 public:
  HostSide() {
    HcclDiagRuntime runtime = HCCL_DIAG_RUNTIME_INIT;
    runtime.last_task = [](std::uint32_t* task, std::uint32_t* stream) -> std::int32_t {
      if (runtime_answers.fails) return 1;
      *task = runtime_answers.task;
      *stream = runtime_answers.stream;
      return 0;
    };
    runtime.current_device = [](std::int32_t* device) -> std::int32_t {
      *device = runtime_answers.device;
      return 0;
    };
    hccl_diag_set_runtime(&runtime);
    hccl_diag_set_chip(HCCL_DIAG_CHIP_950);
  }

  std::optional<Json> run(const std::string& action, const Fields& step) override {
    if (action == "comm") return create(step);
    if (action == "destroy") return result_code(hccl_diag_comm_destroy(comm_named_in(step).handle));
    if (action == "soc") return result_code(hccl_diag_set_chip(chip_of(step)));
    if (action == "reg") return register_op(step);
    if (action == "task") return add_tasks(step, 0);
    if (action == "dpu_task") return add_tasks(step, HCCL_DIAG_TASK_DPU_IDS);
    if (action == "aicpu_kernel" || action == "aiv_kernel") return report_kernel(step, action == "aiv_kernel");
    if (action == "report_op") {
      return result_code(HcclProfilingReportOp(comm_named_in(step).handle, step.number("begin")));
    }
    if (action == "mc2") return report_mc2(step);
    if (action == "time") return Json{{"value", HcommGetProfilingSysCycleTime()}};
    return std::nullopt;
  }

  void settle() override {
    if (hccl_diag_flush() != HCCL_SUCCESS) std::fputs("hccl-diag-replay: the pipeline did not settle\n", stderr);
  }

 private:
  struct Comm {
    HcclComm handle = nullptr;
    std::int32_t device = 0;
  };

  /// The last one created with that name. A destroyed one keeps its stale handle, and an unknown one has a null handle.
  Comm comm_named_in(const Fields& step) const {
    const auto found = step.is_null("comm") ? comms_.end() : comms_.find(step.text("comm"));
    return found == comms_.end() ? Comm() : found->second;
  }

  Json create(const Fields& step) {
    std::optional<std::string> name = step.nullable_text("comm");
    const HcclDiagComm description = comm_of(step, name);
    Comm comm{.device = static_cast<std::int32_t>(description.device)};
    const HcclResult result = hccl_diag_comm_create(&description, &comm.handle);
    if (result == HCCL_SUCCESS) comms_[step.text("comm")] = comm;
    return result_code(result);
  }

  Json register_op(const Fields& step) const {
    runtime_answers.device = comm_named_in(step).device;
    std::optional<std::string> name = step.nullable_text("comm");
    if (step.flag("null")) return result_code(HcclDfxRegOpInfoByCommId(pointer_to(name), nullptr));
    HcclDfxOpInfo info = op_info_of(step);
    Json result = result_code(HcclDfxRegOpInfoByCommId(pointer_to(name), &info));
    result["beginTime"] = info.beginTime;
    return result;
  }

  Json add_tasks(const Fields& step, std::uint16_t flags) const {
    const std::vector<Fields> entries = step.objects("ccu");
    std::vector<std::optional<std::string>> names(entries.size());
    std::vector<HcclDiagCcuDetail> details;
    for (std::size_t i = 0; i < entries.size(); ++i) details.push_back(ccu_detail_of(entries[i], names[i]));

    HcclDiagTask first = HCCL_DIAG_TASK_INIT;
    first.type = task_type_of(step);
    first.link = step.number<std::uint8_t>("link");
    first.flags = flags | (step.flag("master") ? HCCL_DIAG_TASK_MAIN_STREAM : 0);
    first.stream = step.number<std::uint32_t>("stream");
    first.id = step.number<std::uint32_t>("task");
    first.begin = step.number("begin");
    first.end = step.number("end");
    first.source = step.number("src");
    first.destination = step.number("dst");
    first.bytes = step.number("size");
    first.notify = step.number("notify");
    first.peer = step.number<std::uint32_t>("remote", HCCL_DIAG_NO_RANK);
    first.ccu_count = static_cast<std::uint32_t>(details.size());
    first.ccu = details.data();

    HcclComm comm = comm_named_in(step).handle;
    return repeated(step, [&](std::uint32_t i) {
      HcclDiagTask task = first;
      task.id += i;
      task.begin += i;
      task.end += i;
      return hccl_diag_add_task(comm, &task);
    });
  }

  Json report_kernel(const Fields& step, bool is_aiv) const {
    runtime_answers.task = step.number<std::uint32_t>("task");
    runtime_answers.stream = step.number<std::uint32_t>("stream");
    runtime_answers.fails = step.flag("rt_fail");
    HcclComm comm = comm_named_in(step).handle;
    if (is_aiv) return result_code(HcclReportAivKernel(comm, step.number("begin")));
    std::optional<std::string> name = step.nullable_text("name");
    return result_code(HcclReportAicpuKernel(comm, step.number("begin"), pointer_to(name)));
  }

  Json report_mc2(const Fields& step) const {
    const std::vector<std::uint64_t> numbers = step.numbers("streams");
    const std::vector<std::uint32_t> streams(numbers.begin(), numbers.end());
    HcclDiagMc2 mc2 = HCCL_DIAG_MC2_INIT;
    mc2.parent_rank = step.number<std::uint32_t>("parent_rank");
    mc2.kfc_stream = step.number<std::uint32_t>("kfc_stream");
    mc2.stream_count = static_cast<std::uint32_t>(streams.size());
    mc2.streams = streams.data();
    return result_code(hccl_diag_report_mc2(comm_named_in(step).handle, &mc2));
  }

  std::map<std::string, Comm> comms_;
};

}  // namespace

std::unique_ptr<Side> make_host_side() { return std::make_unique<HostSide>(); }

}  // namespace hccl_diag::replay
