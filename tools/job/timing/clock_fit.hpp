// The offset of one clock from another, as a function of time, from readings that bound it.
#pragma once

#include <limits>
#include <optional>
#include <vector>

namespace hccl_diag::collectives {

/// What one op tells of the offset, in nanoseconds. `time` and offsets should be small: doubles hold them.
struct OffsetReading {
  double time = 0;
  /// `low` and `high` are certain, because no effect precedes its cause.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  double guess = 0;  ///< The offset if both ranks did something at the same moment.
};

/// An offset with a steady drift. It holds from `from` until the next line begins.
struct OffsetLine {
  double from = 0;
  double offset = 0;  ///< The offset at `from`.
  double slope = 0;

  double at(double time) const { return offset + slope * (time - from); }
};

struct OffsetFit {
  std::vector<OffsetLine> lines;  ///< Sorted by time. The first line also holds before its `from`.
  /// The furthest that any steady drift which agrees with the readings can be from the lines. It is empty unless the
  /// readings bound the offset on both sides.
  std::optional<double> error;
};

/// Fits one line, or several where the drift changes. `readings` must not be empty, and lie from `first` to `last`.
OffsetFit fit_offset(std::vector<OffsetReading> readings, double first, double last);

}  // namespace hccl_diag::collectives
