#pragma once

#include <utility>

#include "pipeline/costs/rates.hpp"

namespace hccl_diag::pipeline {

/// Gives rates in bytes per cycle. A key that has no curve is an error, which says what there is instead.
class CostModel {
 public:
  /// With `mskpp_rates`, repeat curves are taken for bytes per cycle although they are in GiB/s, as msKPP does.
  explicit CostModel(std::shared_ptr<const Rates> rates, bool mskpp_rates = false)
      : rates_(std::move(rates)), mskpp_rates_(mskpp_rates) {}

  double move_rate(std::string_view route, std::int64_t bytes) const;
  double repeat_rate(std::string_view route, std::int64_t repeat) const;
  double cube_rate(std::int64_t operations, std::int64_t element_bytes) const;
  double vector_rate(std::string_view key, std::int64_t elements, std::int64_t element_bytes) const;

  const std::string& source() const { return rates_->source; }
  bool mskpp_rates() const { return mskpp_rates_; }

 private:
  double rate(RateKind kind, std::string_view key, std::int64_t x, std::int64_t element_bytes = 1) const;

  std::shared_ptr<const Rates> rates_;
  bool mskpp_rates_;
};

/// Rounded up.
std::int64_t cycles_for(std::int64_t bytes, double bytes_per_cycle);

}  // namespace hccl_diag::pipeline
