#pragma once

#include <string>

#include "io/output/sink.hpp"

// The writers take finite values. Whole numbers have all their digits and no point, and zero has no sign.

namespace hccl_diag::metrics {

/// Reads back as the same double.
void write_exact(Sink& out, double value);

/// With ten significant digits, which hides the rounding errors of sums.
void write_rounded(Sink& out, double value);

/// Writes the percentage with two decimals.
void write_percent(Sink& out, double percent);

/// For people: "1,200", "1.846", "3.81e+15", or "-" if undefined.
std::string short_value_text(double value);

}  // namespace hccl_diag::metrics
