#include "formats/ascend/files/profile.hpp"

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/output/numbers.hpp"

namespace hccl_diag::ascend {

double rounded_ratio(double dividend, double divisor) {
  return std::fabs(divisor) < 1e-15 ? 0 : round_to(dividend / divisor, 4);
}

std::string_view TextPool::copy(std::string_view text) {
  if (text.empty()) return {};
  auto* stored = static_cast<char*>(memory_->allocate(text.size(), 1));
  std::copy(text.begin(), text.end(), stored);
  return {stored, text.size()};
}

std::string_view TextPool::intern(std::string_view text) {
  const auto found = interned_.find(text);
  return found != interned_.end() ? *found : *interned_.insert(copy(text)).first;
}

void OpTimes::compute_ratios() {
  wait_ratio = rounded_ratio(or_zero(wait_ms), or_zero(wait_ms) + or_zero(transit_ms));
  synchronization_ratio = rounded_ratio(or_zero(synchronization_ms), or_zero(synchronization_ms) + or_zero(transit_ms));
}

std::string OpKey::text() const {
  std::string text(name);
  if (!group.empty()) text.append("@").append(group);
  return text;
}

std::optional<std::uint64_t> TimedOp::bytes() const {
  // Types are named for their bits: INT8, BFP16, FP8E4M3.
  const std::string_view from_bits = data_type.substr(std::min(data_type.find_first_of("123456789"), data_type.size()));
  std::uint64_t bits = 0;
  std::from_chars(from_bits.begin(), from_bits.end(), bits);
  if (!count || bits == 0 || bits > 128 || *count >> 56 != 0) return std::nullopt;
  return *count * bits / 8;
}

std::string_view Profile::list_transport(std::string_view name) {
  constexpr std::size_t max_transports = 32;
  const auto found = std::find(transports.begin(), transports.end(), name);
  if (found != transports.end()) return *found;
  if (transports.size() == max_transports) fail("lists more than {} transports", max_transports);
  return transports.emplace_back(text.intern(name));
}

}  // namespace hccl_diag::ascend
