// The offset of one clock from another, as a function of time, from readings that bound it.
#pragma once

#include <limits>
#include <optional>
#include <vector>

namespace hccl_diag::collectives {

/// What one op tells of the offset, in nanoseconds. `time` and offsets should be small: doubles hold them.
struct OffsetReading {
  double time = 0;
  double low = -std::numeric_limits<double>::infinity();  ///< Certain: no effect precedes its cause.
  double high = std::numeric_limits<double>::infinity();
  double guess = 0;  ///< Right if both ranks did something at the same moment.
};

/// Holds from `from` until the next line's.
struct OffsetLine {
  double from = 0;
  double offset = 0;  ///< At `from`.
  double slope = 0;

  double at(double time) const { return offset + slope * (time - from); }
};

struct OffsetFit {
  std::vector<OffsetLine> lines;  ///< By time. The first also holds before its `from`.
  /// No steady drift that agrees with the readings is further from the lines. Empty without bounds on both sides.
  std::optional<double> error;
};

/// Fits one line, or several where the drift changes. `readings` must not be empty, and lie from `first` to `last`.
OffsetFit fit_offset(std::vector<OffsetReading> readings, double first, double last);

}  // namespace hccl_diag::collectives
