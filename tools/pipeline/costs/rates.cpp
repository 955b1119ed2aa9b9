#include "pipeline/costs/rates.hpp"

#include "io/input/text.hpp"

namespace hccl_diag::pipeline {

std::optional<RateKind> parse_rate_kind(std::string_view name) {
  if (equal_ignoring_case(name, "move")) return RateKind::move;
  if (equal_ignoring_case(name, "repeat")) return RateKind::repeat;
  if (equal_ignoring_case(name, "cube")) return RateKind::cube;
  if (equal_ignoring_case(name, "vector")) return RateKind::vector;
  return std::nullopt;
}

}  // namespace hccl_diag::pipeline
