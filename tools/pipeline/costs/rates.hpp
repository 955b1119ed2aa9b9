#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag::pipeline {

inline constexpr double cycles_per_microsecond = 1850;

constexpr double to_microseconds(std::int64_t cycles) { return static_cast<double>(cycles) / cycles_per_microsecond; }
constexpr double to_bytes_per_cycle(double gibibytes_per_second) {
  return gibibytes_per_second * 1024 * 1024 * 1024 / (cycles_per_microsecond * 1e6);
}

/// What a rate depends on, and its unit.
enum class RateKind : std::uint8_t {
  move,    ///< Bytes per cycle, by bytes.
  repeat,  ///< GiB/s, by repeat count.
  cube,    ///< Bytes per cycle, by m*k*n.
  vector,  ///< Bytes per cycle, by elements.
};

std::optional<RateKind> parse_rate_kind(std::string_view name);

/// The rate of one route, or of one instruction on one set of dtypes.
class RateCurve {
 public:
  virtual ~RateCurve() = default;
  /// `element_bytes` is 1 except for vector instructions.
  virtual double at(double x, double element_bytes) const = 0;
};

/// Curves by key, such as "GM_TO_UB" or "VADD_FP16_FP16_FP16".
struct Rates {
  struct Entry {
    RateKind kind;
    std::shared_ptr<const RateCurve> curve;
  };

  std::string source;  ///< For people: where the figures came from.
  std::map<std::string, Entry, std::less<>> curves;
};

}  // namespace hccl_diag::pipeline
