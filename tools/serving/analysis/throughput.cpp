#include "serving/analysis/throughput.hpp"

#include <algorithm>
#include <cmath>

namespace hccl_diag::serving {
namespace {

constexpr double fewest_windows = 10;
constexpr double most_windows = 100'000;

/// A framework may note each token in several events; only one kind must count.
std::string_view token_event_name(const Recording& recording) {
  for (const std::string_view name : {"detokenize", "sendResponse", "outputSync"}) {
    if (recording.any_event_named(name)) return name;
  }
  return "decode";
}

/// A step can yield several tokens, so a reply of known length is spread over its request's token events.
std::vector<Sample> tokens_over_time(const Recording& recording, const std::vector<Request>& requests) {
  const std::string_view name = token_event_name(recording);
  std::vector<double> steps(requests.size());
  for (const Event& event : recording.events) {
    if (event.name != name) continue;
    for (const Entry& entry : event.entries) ++steps[entry.request];
  }

  std::vector<Sample> tokens;
  for (const Event& event : recording.events) {
    if (event.name != name) continue;
    Sample& sample = tokens.emplace_back(Sample{.time = event.end});
    for (const Entry& entry : event.entries) {
      const Request& request = requests[entry.request];
      const bool saw_all_steps = request.arrival != nullptr && request.reply_tokens;
      sample.value += saw_all_steps ? request.reply_tokens.value_or(0) / steps[entry.request] : 1;
    }
  }
  for (const Request& request : requests) {
    if (steps[request.id] == 0 && request.lifetime && request.reply_tokens) {
      tokens.push_back({request.lifetime->end, *request.reply_tokens});
    }
  }
  return tokens;
}

}  // namespace

Throughput find_throughput(const Recording& recording, const std::vector<Request>& requests) {
  const std::vector<Sample> tokens = tokens_over_time(recording, requests);
  if (tokens.empty()) return {};
  const auto [earliest, latest] = std::ranges::minmax(tokens, {}, &Sample::time);
  double start = earliest.time;
  for (const Request& request : requests) {
    if (request.arrival != nullptr) start = std::min(start, request.arrival->start);
  }
  Throughput throughput{.seconds = (latest.time - start) / 1e6};
  if (throughput.seconds <= 0) return {};

  const double windows = std::clamp(std::round(throughput.seconds), fewest_windows, most_windows);
  const double width = (latest.time - start) / windows;
  for (int window = 0; window < static_cast<int>(windows); ++window) {
    throughput.rates.push_back({.time = start + window * width});
  }
  for (const Sample& sample : tokens) {
    const auto window = static_cast<std::size_t>(std::min((sample.time - start) / width, windows - 1));
    throughput.rates[window].value += sample.value / (width / 1e6);
    throughput.tokens += sample.value;
  }
  return throughput;
}

std::vector<Sample> time_per_token_samples(const std::vector<Request>& requests) {
  std::vector<Sample> samples;
  for (const Request& request : requests) {
    const double later_tokens = request.reply_tokens.value_or(0) - 1;
    if (!request.lifetime || !request.until_first_token || later_tokens < 1) continue;
    const double end = request.lifetime->end;
    samples.push_back({end, std::max(0.0, end - request.until_first_token->end) / 1000 / later_tokens});
  }
  return samples;
}

}  // namespace hccl_diag::serving
