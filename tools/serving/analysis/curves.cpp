#include "serving/analysis/curves.hpp"

#include <algorithm>
#include <cmath>

namespace hccl_diag::serving {
namespace {

constexpr double microseconds_per_second = 1e6;

bool counts_as(const BatchEvent& batch, BatchEvent::Kind kind) { return batch.kind == kind && batch.fits_role; }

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

std::vector<Sample> first_token_samples(const std::vector<Request>& requests) {
  std::vector<Sample> samples;
  for (const Request& request : requests) {
    if (const auto& span = request.until_first_token) samples.push_back({span->start, span->duration() / 1000});
  }
  return samples;
}

std::vector<Sample> lifetime_samples(const std::vector<Request>& requests) {
  std::vector<Sample> samples;
  for (const Request& request : requests) {
    if (request.lifetime) samples.push_back({request.lifetime->end, request.lifetime->duration()});
  }
  return samples;
}

std::vector<Sample> prefill_speed_samples(const Recording& recording, const Batches& batches) {
  std::vector<const Event*> first_run_of_list(batches.events.size());
  for (const BatchEvent& batch : batches.events) {
    const Event*& first = first_run_of_list[batch.list];
    if (counts_as(batch, BatchEvent::Kind::exec) && first == nullptr) first = batch.event;
  }

  std::vector<Sample> samples;
  std::vector<bool> seen(recording.requests.size());
  for (const BatchEvent& batch : batches.events) {
    if (!counts_as(batch, BatchEvent::Kind::schedule)) continue;
    const Event* run = first_run_of_list[batch.list];
    const double seconds = run == nullptr ? 0 : (run->end - batch.event->start) / microseconds_per_second;
    const double tokens = batch.sizes().prefill_tokens;
    const double size = tokens > 0 ? tokens : static_cast<double>(batch.event->batch_size());
    for (const Entry& entry : batch.event->entries) {
      if (entry.iter() != 0 || seen[entry.request]) continue;
      seen[entry.request] = true;
      if (seconds > 0) samples.push_back({batch.event->start, size / seconds});
    }
  }
  return samples;
}

std::vector<Sample> decode_speed_samples(const Recording& recording, const Batches& batches) {
  std::vector<bool> list_was_scheduled(batches.events.size());
  for (const BatchEvent& batch : batches.events) {
    if (counts_as(batch, BatchEvent::Kind::schedule)) list_was_scheduled[batch.list] = true;
  }

  struct Step {
    std::optional<std::int64_t> iter;
    double end = 0;
  };
  std::vector<Step> previous_steps(recording.requests.size());
  std::vector<Sample> samples;
  for (const BatchEvent& batch : batches.events) {
    if (!counts_as(batch, BatchEvent::Kind::exec) || !list_was_scheduled[batch.list]) continue;
    const Event& run = *batch.event;
    for (const Entry& entry : run.entries) {
      Step& previous = previous_steps[entry.request];
      const std::optional<std::int64_t> iter = entry.iter();
      const double seconds = (run.end - previous.end) / microseconds_per_second;
      if (iter && previous.iter && *iter - 1 == *previous.iter && seconds > 0) {
        samples.push_back({run.start, static_cast<double>(run.batch_size()) / seconds});
      }
      previous = {iter, run.end};
    }
  }
  return samples;
}

std::vector<CurvePoint> windowed_curve(std::vector<Sample> samples, double window_microseconds) {
  std::ranges::sort(samples, {}, &Sample::time);
  const auto window_of = [&](const Sample& sample) {
    return std::floor((sample.time - samples.front().time) / window_microseconds);
  };
  std::vector<CurvePoint> curve;
  for (auto sample = samples.begin(); sample != samples.end();) {
    const double window = window_of(*sample);
    std::vector<double> values;
    do {
      values.push_back(sample->value);
    } while (++sample != samples.end() && window_of(*sample) == window);
    curve.push_back({samples.front().time + window * window_microseconds, describe(std::move(values))});
  }
  return curve;
}

std::vector<CurvePoint> cumulative_curve(std::vector<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::time);
  const auto is_last_at_its_time = [&](std::size_t index) {
    return index + 1 == samples.size() || samples[index + 1].time != samples[index].time;
  };
  std::size_t time_count = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) time_count += is_last_at_its_time(index) ? 1 : 0;
  const std::size_t stride = std::max<std::size_t>(time_count / 100, 1);

  std::vector<CurvePoint> curve;
  std::vector<double> values;
  std::ptrdiff_t sorted_count = 0;
  for (std::size_t index = 0, times_passed = 0; index < samples.size(); ++index) {
    values.push_back(samples[index].value);
    if (!is_last_at_its_time(index)) continue;
    ++times_passed;
    if (times_passed % stride != 0 && times_passed != time_count) continue;
    std::sort(values.begin() + sorted_count, values.end());
    std::inplace_merge(values.begin(), values.begin() + sorted_count, values.end());
    sorted_count = std::ssize(values);
    curve.push_back({samples[index].time, describe_sorted(values)});
  }
  return curve;
}

Distribution describe_samples(const std::vector<Sample>& samples) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.value);
  return describe(std::move(values));
}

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
