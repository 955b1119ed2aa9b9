#pragma once

#include <hccl_diag/api.h>

#include "adapters/hccl/completion/watch.hpp"
#include "adapters/hccl/hccl_calls.hpp"

namespace hccl_diag::wrapper {

/// One wrapped call, from just before HCCL gets it to just after. A call that HCCL makes to itself meanwhile, as a
/// Barrier does to AllReduce, is not recorded.
class Launch {
 public:
  Launch(HcclComm comm, Stream stream, HcclDiagOp op) noexcept;
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  /// Takes HCCL's result and returns it.
  HcclResult finish(HcclResult result) noexcept;

 private:
  completion::Watch op_;
};

/// HCCL launches the calls between these two only at the end, so until then they count as being launched.
/// Groups may nest. `end` is HCCL's own HcclGroupEnd.
void start_group() noexcept;
HcclResult end_group(HcclResult (*end)());

}  // namespace hccl_diag::wrapper
