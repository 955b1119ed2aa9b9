// Latencies, speeds and throughput as samples over time, and the curves that are made from them.
#pragma once

#include <vector>

#include "serving/analysis/batches.hpp"
#include "serving/analysis/requests.hpp"
#include "serving/analysis/statistics.hpp"

namespace hccl_diag::serving {

struct Sample {
  double time = 0;  ///< Microseconds since the epoch.
  double value = 0;
};

/// Each request's time to first token in milliseconds, at its arrival.
std::vector<Sample> first_token_samples(const std::vector<Request>& requests);

/// Each finished request's lifetime in microseconds, at its end.
std::vector<Sample> lifetime_samples(const std::vector<Request>& requests);

/// For each request, the tokens per second of its first batch; requests per second if tokens are not recorded.
std::vector<Sample> prefill_speed_samples(const Recording& recording, const Batches& batches);

/// For each step of each request, the batch's size divided by the seconds since the request's previous step.
std::vector<Sample> decode_speed_samples(const Recording& recording, const Batches& batches);

struct CurvePoint {
  double time = 0;
  Distribution values;
};

/// A point at the left edge of each window that holds a sample. Windows are counted from the earliest sample.
std::vector<CurvePoint> windowed_curve(std::vector<Sample> samples, double window_microseconds);

/// Between 100 and 200 points (fewer for fewer samples), each describing all samples up to its time.
std::vector<CurvePoint> cumulative_curve(std::vector<Sample> samples);

Distribution describe_samples(const std::vector<Sample>& samples);

/// The tokens that the service put out.
struct Throughput {
  double tokens = 0;
  double seconds = 0;         ///< From the first arrival to the last token.
  std::vector<Sample> rates;  ///< Tokens per second in consecutive windows of about a second, idle ones included.
};

Throughput find_throughput(const Recording& recording, const std::vector<Request>& requests);

/// For each finished request with several tokens, the mean milliseconds from one to the next, at its end.
std::vector<Sample> time_per_token_samples(const std::vector<Request>& requests);

}  // namespace hccl_diag::serving
