#include "pipeline/costs/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/errors.hpp"

namespace hccl_diag::pipeline {
namespace {

/// Above this many operations the cube runs at its full width.
constexpr std::int64_t cube_saturation = 524288;
constexpr std::int64_t cube_operations_per_cycle = 4096;

[[noreturn]] void fail_for_dtypes(const Rates& rates, std::string_view key) {
  const std::string_view name = key.substr(0, key.find('_'));
  const std::string prefix = std::string(name) + '_';
  std::string supported;
  for (const auto& [other, entry] : rates.curves) {
    if (other.starts_with(prefix)) supported += (supported.empty() ? "" : ", ") + other.substr(prefix.size());
  }
  if (supported.empty()) fail("{} has no rate for {}", rates.source, key);
  throw WrongType(fmt::format("{} does not take the dtypes {}; {} has it for {}", name, key.substr(prefix.size()),
                              rates.source, supported));
}

}  // namespace

double CostModel::rate(RateKind kind, std::string_view key, std::int64_t x, std::int64_t element_bytes) const {
  const auto found = rates_->curves.find(key);
  if (found == rates_->curves.end()) {
    if (kind == RateKind::vector) fail_for_dtypes(*rates_, key);
    fail("{} has no rate for {}", source(), key);
  }
  if (found->second.kind != kind) fail("{} has the wrong kind of curve for {}", source(), key);
  return found->second.curve->at(static_cast<double>(x), static_cast<double>(element_bytes));
}

double CostModel::move_rate(std::string_view route, std::int64_t bytes) const {
  return rate(RateKind::move, route, bytes);
}

double CostModel::repeat_rate(std::string_view route, std::int64_t repeat) const {
  const double gibibytes_per_second = rate(RateKind::repeat, route, repeat);
  return mskpp_rates_ ? gibibytes_per_second : to_bytes_per_cycle(gibibytes_per_second);
}

double CostModel::cube_rate(std::int64_t operations, std::int64_t element_bytes) const {
  if (operations > cube_saturation) return static_cast<double>(element_bytes * cube_operations_per_cycle);
  return rate(RateKind::cube, "MMAD", operations);
}

double CostModel::vector_rate(std::string_view key, std::int64_t elements, std::int64_t element_bytes) const {
  return rate(RateKind::vector, key, elements, element_bytes);
}

std::int64_t cycles_for(std::int64_t bytes, double bytes_per_cycle) {
  constexpr double most = 0x1p62;  // Converts safely, and is more than any program may take.
  const double cycles = std::ceil(static_cast<double>(bytes) / bytes_per_cycle);
  return static_cast<std::int64_t>(cycles < most ? std::max(cycles, 1.0) : most);
}

}  // namespace hccl_diag::pipeline
