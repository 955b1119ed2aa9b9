#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "metrics/config/xml_file.hpp"

namespace hccl_diag::metrics {

/// The result of a division by zero, of an overflow, and of any operation on it. Test for it with `std::isnan`.
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// An expression in MathML's plus, minus, times, divide, power, max and min.
class Formula {
 public:
  /// Reads a `<math>` element, which may refer to the metrics in `names`.
  Formula(const XmlFile& file, Element math, const std::vector<std::string>& names);

  /// `values` are those of `names`, and may go on after them.
  double evaluate(std::span<const double> values) const;

  enum class Operation : std::uint8_t { constant, metric, negate, plus, minus, times, divide, power, max, min };

 private:
  /// In postfix order. Operators with many operands are chains of binary steps.
  struct Step {
    Operation operation;
    std::size_t metric = 0;
    double constant = 0;
  };

  void add_expression(const XmlFile& file, Element element, const std::vector<std::string>& names, int depth);
  void add_application(const XmlFile& file, Element apply, const std::vector<std::string>& names, int depth);

  std::vector<Step> steps_;
};

}  // namespace hccl_diag::metrics
