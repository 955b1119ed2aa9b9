#pragma once

#include <cstring>

#include "stack.hpp"

/// Whether the chip is one on which HCCL reports through hccl_diag.h. On a 910B it does not.
inline const bool chip_reports = [] {
  const char* chip = std::getenv("STAND_IN_CHIP");
  return chip == nullptr || std::strcmp(chip, "950") == 0;
}();

/// Launches an op as HCCL does. An AllGather runs on the vector cores, and all else on the AICPU.
inline HcclResult launch_and_report(HcclComm comm, HcclDfxOpInfo op, StandInStream* stream) {
#ifndef BEFORE_HCOMM
  if (chip_reports) {
    constexpr u32 all_gather = 6;
    op.opMode = stream->is_capturing ? 2 : 1;
    op.engine = op.opType == all_gather ? 4 : 3;
    std::strcpy(op.algTag, "Mesh1D");
    if (const HcclResult failure = HcclDfxRegOpInfoByCommId(const_cast<char*>(stand_in_name_of(comm)), &op)) {
      return failure;
    }
    const u64 begin = HcommGetProfilingSysCycleTime();
    stand_in_issue_task(stream);
    char kernel[] = "HcclLaunchAicpuKernel";
    const HcclResult result =
        op.opType == all_gather ? HcclReportAivKernel(comm, begin) : HcclReportAicpuKernel(comm, begin, kernel);
    return result != HCCL_SUCCESS ? result : HcclProfilingReportOp(comm, op.beginTime);
  }
#endif
  static_cast<void>(comm);
  static_cast<void>(op);
  stand_in_issue_task(stream);
  return HCCL_SUCCESS;
}
