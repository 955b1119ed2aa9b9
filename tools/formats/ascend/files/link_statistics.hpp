#pragma once

#include <vector>

#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// A link without traffic. A target that is no rank, such as 0xFFFFFFFF, means the source itself.
Link link_between(const OpKey& key, std::int64_t source, std::int64_t target);

/// Turns links per op into PyTorch's form: for each type of op and link, the fastest op ("top1"), the median
/// ("middle"), the three slowest ("bottom1" to "bottom3") and the sum ("total"). `type_of` takes an op's name.
std::vector<Link> link_statistics(const std::vector<Link>& per_op, TextPool& text,
                                  std::string (*type_of)(std::string_view) = matrix_type_of);

}  // namespace hccl_diag::ascend
