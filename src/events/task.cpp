#include "events/task.hpp"

namespace hccl_diag {
namespace {

template <class Enum, std::size_t count>
std::string_view name_at(const std::array<std::string_view, count>& names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < count ? names[index] : "Unknown";
}

}  // namespace

std::string_view name_of(TaskType type) {
  static constexpr std::array<std::string_view, task_type_count> names = {"Memcpy",
                                                                          "RDMASend",
                                                                          "Reduce_Inline",
                                                                          "Reduce_TBE",
                                                                          "Notify_Record",
                                                                          "Notify_Wait",
                                                                          "Send_Notify",
                                                                          "Send_Payload",
                                                                          "Write_With_Notify",
                                                                          "Reduce_With_Notify",
                                                                          "Ccu",
                                                                          "AicpuKernel",
                                                                          "Aicpu_Reduce",
                                                                          "AivKernel",
                                                                          "Ub_Inline_Write",
                                                                          "Ub_Reduce_Inline",
                                                                          "Ub_Write_Or_Read",
                                                                          "DpuKernel",
                                                                          "Dpu_ThreadFence",
                                                                          "Dpu_ChannelFence",
                                                                          "Dpu_Notify_Record",
                                                                          "Dpu_Notify_Wait",
                                                                          "Dpu_Write_With_Notify"};
  return name_at(names, type);
}

std::string_view name_of(Link link) {
  static constexpr std::array<std::string_view, 9> names = {"ON_CHIP", "HCCS",          "PCIE", "ROCE", "SIO",
                                                            "HCCS_SW", "STANDARD_ROCE", "UB",   "UBoE"};
  return name_at(names, link);
}

}  // namespace hccl_diag
