// The functions of <hccl_diag/framework.h>.
#include <cstring>

#include "host/clock.hpp"
#include "host/library.hpp"
#include "host/stack_table.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

namespace {

std::string bounded_text(const char* text, std::size_t longest) {
  return text == nullptr ? std::string() : std::string(text, strnlen(text, longest));
}

bool is_known(StackId stack) { return stack == StackId::none || stack_table.find(stack) != nullptr; }

}  // namespace

HcclResult hccl_diag_process(HcclComm* process) {
  if (process == nullptr) return HCCL_E_PTR;
  *process = nullptr;
  return guarded([&] { return library.get().open_process(*process); }, HCCL_E_MEMORY);
}

HcclResult hccl_diag_process_step(uint64_t step) {
  Library* const current = library.find();
  if (current == nullptr || current->recorder().pipeline() == nullptr) return HCCL_E_UNAVAIL;
  HcclComm process = nullptr;
  if (const HcclResult failure = hccl_diag_process(&process)) return failure;
  return hccl_diag_step(process, step);
}

HcclResult hccl_diag_describe_group(const HcclDiagGroup* group) {
  if (const HcclResult wrong = check_struct(group)) return wrong;
  if (group->name == nullptr || group->members == nullptr) return HCCL_E_PTR;
  if (group->rank_count == 0) return HCCL_E_PARA;
  const auto describe = [&] {
    library.get().describe_group(bounded_text(group->name, max_comm_name),
                                 {.label = bounded_text(group->label, max_comm_name),
                                  .members = {group->members, group->members + group->rank_count}});
    return HCCL_SUCCESS;
  };
  return guarded(describe, HCCL_E_MEMORY);
}

HcclResult hccl_diag_stack(HcclDiagStack callers, const char* function, const char* file, uint32_t line,
                           HcclDiagStack* stack) {
  if (stack == nullptr || function == nullptr || file == nullptr) return HCCL_E_PTR;
  *stack = callers;
  if (!is_known(StackId{callers})) return HCCL_E_PARA;
  const auto add = [&] {
    const std::optional<StackId> added =
        stack_table.add({StackId{callers}, bounded_text(function, NameTable::max_length),
                         bounded_text(file, NameTable::max_length), line});
    if (added) *stack = static_cast<HcclDiagStack>(*added);
    return added ? HCCL_SUCCESS : HCCL_E_UNAVAIL;
  };
  return guarded(add, HCCL_E_MEMORY);
}

HcclResult hccl_diag_sample(HcclComm process, const HcclDiagSample* given) {
  return with_communicator(process, [&](Communicator& comm) {
    if (const HcclResult wrong = check_struct(given)) return wrong;
    if (given->kind > HCCL_DIAG_RETURNED || !is_known(StackId{given->stack})) return HCCL_E_PARA;
    const Activity activity{now(), given->duration_ns, given->thread, StackId{given->stack},
                            static_cast<Activity::Kind>(given->kind)};
    return comm.call(process, 1, [&](Communicator::Call& call) {
      if (const Library* current = library.find()) current->note_interpreter_runs(activity.time);
      if (call.admit(CaptureLevel::ops, false)) call.post(activity);
      return HCCL_SUCCESS;
    });
  });
}
