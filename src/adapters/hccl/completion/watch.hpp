#pragma once

#include <hccl_diag/op.h>

namespace hccl_diag::completion {

using Context = void*;
using Event = void*;
using Stream = void*;

/// An op, and the runtime's event that follows it on its stream.
struct Watch {
  HcclComm comm = nullptr;
  HcclDiagToken token = 0;
  Stream stream = nullptr;
  Event event = nullptr;  ///< Null if the op is not followed.
  Context context = nullptr;
};

}  // namespace hccl_diag::completion
