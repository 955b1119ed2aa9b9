// The functions of <hccl_diag/control.h>.
#include "host/ascend_runtime.hpp"
#include "host/clock.hpp"
#include "host/library.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

uint64_t hccl_diag_now() { return now(); }

HcclResult hccl_diag_set_chip(uint32_t chip) {
  if (chip < HCCL_DIAG_CHIP_910B || chip > HCCL_DIAG_CHIP_960) return HCCL_E_PARA;
  set_chip(static_cast<HcclDiagChip>(chip));
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_set_runtime(const HcclDiagRuntime* runtime) {
  if (const HcclResult wrong = check_struct(runtime)) return wrong;
  set_runtime(*runtime);
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_flush() {
  Library* const current = library.find();
  if (current == nullptr) return HCCL_SUCCESS;
  return guarded([&] { return current->recorder().flush_to_disk() ? HCCL_SUCCESS : HCCL_E_TIMEOUT; }, HCCL_E_MEMORY);
}

HcclResult hccl_diag_before_exit(int status) {
  return guarded([&] {
    if (Library* const current = library.find()) current->recorder().before_immediate_exit(status);
    return HCCL_SUCCESS;
  });
}

HcclResult hccl_diag_get_loss(HcclDiagLoss* out) {
  if (const HcclResult wrong = check_struct(out)) return wrong;
  Library* const current = library.find();
  const Loss loss = current == nullptr ? Loss() : current->recorder().loss().read();
  out->dropped_calls = loss.dropped_calls;
  out->abandoned_messages = loss.abandoned_messages;
  out->refused_records = loss.refused_records;
  out->uncached_records = loss.uncached_records;
  out->unwritten_events = loss.unwritten_events;
  return HCCL_SUCCESS;
}
