#pragma once

#include "events/op.hpp"
#include "hccl/hccl_diag.h"
#include "host/names.hpp"

namespace hccl_diag::api {

/// The op that a Register describes.
inline Op op_of(const HcclDfxOpInfo& info, RecentNames& names) {
  const auto data_type = saturated<DataType>(info.dataType);
  return {.begin = info.beginTime,
          .count = info.dataCount,
          .bytes = info.dataCount * size_of(data_type),
          .root = info.root,
          .algorithm = names.algorithm(info.algTag, sizeof info.algTag),
          .kind = kind_of_command(info.opType),
          .mode = static_cast<OpMode>(info.opMode & 0xff),
          .engine = saturated<Engine>(static_cast<std::uint32_t>(info.engine)),
          .data_type = data_type,
          .reduce = saturated<ReduceOp>(info.reduceOp),
          .launch_only = true};
}

}  // namespace hccl_diag::api
