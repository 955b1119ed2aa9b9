#include "tests/replay/side.hpp"

namespace hccl_diag::replay {

HcclDiagComm comm_of(const Fields& step, std::optional<std::string>& name) {
  HcclDiagComm comm = HCCL_DIAG_COMM_INIT;
  comm.flags = step.flag("v2", true) ? 0 : HCCL_DIAG_COMM_LEGACY;
  comm.name = pointer_to(name);
  comm.rank = step.number<std::uint32_t>("rank");
  // The API refuses the size of 0 that a missing one stands for.
  comm.rank_count = step.number<std::uint32_t>("size", comm.rank + 1);
  comm.device = step.number<std::uint32_t>("device");
  comm.dpu_stream = step.number<std::uint32_t>("dpu_stream");
  return comm;
}

HcclDfxOpInfo op_info_of(const Fields& step) {
  HcclDfxOpInfo info{};
  info.opMode = step.number<std::uint32_t>("opMode");
  info.opType = step.number<std::uint32_t>("opType");
  info.reduceOp = step.number<std::uint32_t>("reduceOp");
  info.dataType = step.number<std::uint32_t>("dataType");
  info.dataCount = step.number("dataCount");
  info.engine = step.number<std::int32_t>("engine");
  step.text("algTag").copy(info.algTag, sizeof info.algTag);
  return info;
}

}  // namespace hccl_diag::replay
