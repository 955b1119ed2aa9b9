#include "job/timing/clock_fit.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// Twice the most by which NTP slews a clock.
constexpr double steepest_drift = 1000e-6;
constexpr int search_steps = 48;
constexpr std::size_t least_readings_to_split = 16;

using Readings = std::span<const OffsetReading>;

/// The offsets at one time that a line of a given slope may have.
struct OffsetBounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  double width() const { return high - low; }
};

OffsetBounds bounds_of(Readings readings, double time, double slope) {
  OffsetBounds bounds;
  for (const OffsetReading& reading : readings) {
    const double drift = slope * (reading.time - time);
    bounds = {std::max(bounds.low, reading.low - drift), std::min(bounds.high, reading.high - drift)};
  }
  return bounds;
}

/// The width is a concave function of the slope.
double widest_slope(Readings readings, double time) {
  double low = -steepest_drift;
  double high = steepest_drift;
  for (int step = 0; step < search_steps; ++step) {
    const double third = (high - low) / 3;
    if (bounds_of(readings, time, low + third).width() < bounds_of(readings, time, high - third).width()) {
      low += third;
    } else {
      high -= third;
    }
  }
  return (low + high) / 2;
}

/// The possible slope that is nearest to `limit`.
double last_possible_slope(Readings readings, double time, double possible, double limit) {
  for (int step = 0; step < search_steps / 2; ++step) {
    const double middle = (possible + limit) / 2;
    (bounds_of(readings, time, middle).width() >= 0 ? possible : limit) = middle;
  }
  return possible;
}

/// The median slope between readings that are half of them apart.
double guessed_slope(Readings readings) {
  std::vector<double> slopes;
  for (std::size_t early = 0, late = (readings.size() + 1) / 2; late < readings.size(); ++early, ++late) {
    const double time = readings[late].time - readings[early].time;
    if (time > 0) slopes.push_back((readings[late].guess - readings[early].guess) / time);
  }
  return std::clamp(median(std::move(slopes)), -steepest_drift, steepest_drift);
}

double guessed_offset(Readings readings, double time, double slope) {
  std::vector<double> offsets;
  for (const OffsetReading& reading : readings) offsets.push_back(reading.guess - slope * (reading.time - time));
  return median(std::move(offsets));
}

/// Adds the lines for one stretch of time to `fit`.
void fit_stretch(Readings readings, double first, double last, OffsetFit& fit) {
  double slope = guessed_slope(readings);
  if (const OffsetBounds bounds = bounds_of(readings, first, slope); std::isinf(bounds.width())) {
    fit.lines.push_back({first, std::clamp(guessed_offset(readings, first, slope), bounds.low, bounds.high), slope});
    fit.error.reset();
    return;
  }

  const double widest = widest_slope(readings, first);
  double error = 0;
  if (const OffsetBounds best = bounds_of(readings, first, widest); best.width() >= 0) {
    const double least = last_possible_slope(readings, first, widest, -steepest_drift);
    const double most = last_possible_slope(readings, first, widest, steepest_drift);
    slope = std::clamp(slope, least, most);
    const OffsetBounds bounds = bounds_of(readings, first, slope);
    const double offset = std::min(std::max(guessed_offset(readings, first, slope), bounds.low), bounds.high);
    const OffsetLine& line = fit.lines.emplace_back(OffsetLine{first, offset, slope});
    for (const double time : {first, last}) {
      for (const double other_slope : {least, widest, most}) {
        const OffsetBounds other = bounds_of(readings, time, other_slope);
        error = std::max({error, other.high - line.at(time), line.at(time) - other.low});
      }
    }
  } else if (readings.size() >= least_readings_to_split) {
    const std::size_t half = readings.size() / 2;
    fit_stretch(readings.first(half), first, readings[half].time, fit);
    fit_stretch(readings.subspan(half), readings[half].time, last, fit);
  } else {  // The readings contradict each other, as they do around a jump of the clock.
    fit.lines.push_back({first, (best.low + best.high) / 2, widest});
    error = -best.width();
  }
  if (fit.error) fit.error = std::max(*fit.error, error);
}

}  // namespace

OffsetFit fit_offset(std::vector<OffsetReading> readings, double first, double last) {
  std::ranges::sort(readings, {}, &OffsetReading::time);
  OffsetFit fit{.error = 0.0};
  fit_stretch(readings, first, last, fit);
  return fit;
}

}  // namespace hccl_diag::collectives
