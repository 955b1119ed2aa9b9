#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "io/output/human.hpp"
#include "io/output/utf8.hpp"
#include "serving/present/report.hpp"

namespace hccl_diag::serving {
namespace {

using chart::Stroke;

constexpr double windows_per_chart = 150;
constexpr double shortest_window = 100'000;
constexpr std::size_t most_series = 10;

/// The shortest of 0.1, 0.2, 0.5, 1, 2, 5 ... seconds that covers `microseconds`.
double round_window(double microseconds) {
  double window = shortest_window;
  for (int step = 0; window < microseconds; ++step) window *= step % 3 == 1 ? 2.5 : 2;
  return window;
}

/// Puts all curves on one time axis, so that they can be read against each other.
class CurveMaker {
 public:
  explicit CurveMaker(const Recording& recording) : origin_(recording.events.front().start) {
    for (const Event& event : recording.events) length_ = std::max(length_, event.end - origin_);
  }

  chart::Lines chart(std::string title, std::string y_label, chart::Unit unit = chart::Unit::plain) const {
    return {.title = std::move(title),
            .x = {.label = "Seconds since the first event", .min = 0, .max = std::max(length_ / 1e6, 1e-3)},
            .y = {.label = std::move(y_label), .unit = unit, .min = 0}};
  }

  void add_point(chart::Series& series, double time, double value) const {
    series.x.push_back((time - origin_) / 1e6);
    series.y.push_back(value);
  }

  chart::Lines percentiles(std::string_view subject, std::string unit, std::vector<Sample> samples) const {
    const double window = round_window(length_ / windows_per_chart);
    chart::Lines lines = chart(fmt::format("{}, per {}", subject, format_duration(window * 1000)), std::move(unit));
    const std::vector<CurvePoint> curve = windowed_curve(std::move(samples), window);
    for (const auto& [name, field] : {std::pair("p50", &Distribution::p50), std::pair("p90", &Distribution::p90),
                                      std::pair("p99", &Distribution::p99)}) {
      chart::Series& series = lines.series.emplace_back(
          chart::Series{.name = name, .stroke = curve.size() < 40 ? Stroke::line_and_points : Stroke::line});
      for (const CurvePoint& point : curve) add_point(series, point.time, point.values.*field);
    }
    return lines;
  }

 private:
  double origin_;
  double length_ = 0;
};

void add_if_drawn(std::vector<chart::Lines>& charts, chart::Lines lines) {
  std::erase_if(lines.series, [](const chart::Series& series) { return series.x.empty(); });
  if (!lines.series.empty()) charts.push_back(std::move(lines));
}

chart::Lines throughput_chart(const Throughput& throughput, const CurveMaker& maker) {
  chart::Lines lines = maker.chart("Throughput", "Output tokens/s");
  chart::Series& series = lines.series.emplace_back(chart::Series{.stroke = Stroke::steps});
  for (const Sample& rate : throughput.rates) maker.add_point(series, rate.time, rate.value);
  return lines;
}

void add_batch_charts(const Analysis& analysis, const CurveMaker& maker, std::vector<chart::Lines>& charts) {
  chart::Lines sizes = maker.chart("Batch size", "Requests", chart::Unit::whole);
  chart::Lines tokens = maker.chart("Tokens scheduled in each batch", "Tokens", chart::Unit::whole);
  sizes.series =
      tokens.series = {{.name = "decode", .stroke = Stroke::points}, {.name = "prefill", .stroke = Stroke::points}};
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.kind != BatchEvent::Kind::schedule) continue;
    const BatchSizes counts = batch.sizes();
    const auto add = [&](chart::Series& series, double count) {
      if (count > 0) maker.add_point(series, batch.event->start, count);
    };
    add(sizes.series[0], static_cast<double>(counts.decodes));
    add(sizes.series[1], static_cast<double>(counts.prefills));
    add(tokens.series[0], counts.decode_tokens);
    add(tokens.series[1], counts.prefill_tokens);
  }
  add_if_drawn(charts, std::move(sizes));
  add_if_drawn(charts, std::move(tokens));
}

chart::Lines queue_chart(const Analysis& analysis, const CurveMaker& maker) {
  chart::Lines lines = maker.chart("Requests in each queue, over all schedulers", "Requests", chart::Unit::whole);
  for (const auto& [queue, name] : {std::pair("RUNNING", "running"), std::pair("WAITING", "waiting"),
                                    std::pair("PENDING", "pending"), std::pair("SWAPPED", "swapped")}) {
    chart::Series& series = lines.series.emplace_back(chart::Series{.name = name, .stroke = Stroke::steps});
    std::map<std::pair<std::uint32_t, std::int64_t>, double> length_of_scheduler;
    double total = 0;
    for (const QueueLength& sample : analysis.queue_lengths) {
      if (sample.queue != queue) continue;
      // A server with several data-parallel ranks has a scheduler thread for each.
      const std::int64_t thread = sample.event->name == "Queue" ? sample.event->tid : 0;
      total += sample.length - std::exchange(length_of_scheduler[{sample.event->process, thread}], sample.length);
      maker.add_point(series, sample.event->start, total);
    }
  }
  return lines;
}

chart::Lines kv_usage_chart(const Analysis& analysis, const CurveMaker& maker) {
  chart::Lines lines = maker.chart("KV cache usage", "Blocks in use", chart::Unit::fraction);
  std::map<std::pair<std::uint32_t, std::string_view>, chart::Series> caches;
  for (const auto& [event, state] : analysis.kv_history.changes) {
    if (state.usage) maker.add_point(caches[{event->process, event->text("scope#dp")}], event->start, *state.usage);
  }
  for (auto& [cache, series] : caches) {
    const Process& process = analysis.recording.processes[cache.first];
    if (caches.size() > 1 && caches.size() <= most_series) {
      series.name =
          fmt::format("{} {}{}{}", process.host, process.pid, cache.second.empty() ? "" : " dp", cache.second);
    }
    series.stroke = Stroke::steps;
    lines.series.push_back(std::move(series));
  }
  return lines;
}

}  // namespace

ServiceCharts service_charts(const Analysis& analysis, const Summary& summary) {
  const CurveMaker maker(analysis.recording);
  const std::vector<Request>& requests = analysis.requests;
  std::vector<Sample> lifetimes = lifetime_samples(requests);
  for (Sample& lifetime : lifetimes) lifetime.value /= 1000;

  ServiceCharts charts;
  add_if_drawn(charts.latency, maker.percentiles("Time to first token", "ms", first_token_samples(requests)));
  add_if_drawn(charts.latency, maker.percentiles("Time per output token", "ms", time_per_token_samples(requests)));
  add_if_drawn(charts.latency, maker.percentiles("Queue wait", "ms", queue_wait_samples(requests)));
  add_if_drawn(charts.latency, maker.percentiles("End-to-end request latency", "ms", std::move(lifetimes)));
  add_if_drawn(charts.speed, throughput_chart(summary.throughput, maker));
  add_if_drawn(charts.speed,
               maker.percentiles("Prefill speed", analysis.batches.count_tokens() ? "Tokens/s" : "Requests/s",
                                 analysis.prefill_speeds));
  add_if_drawn(charts.speed, maker.percentiles("Decode speed", "Tokens/s", analysis.decode_speeds));
  add_if_drawn(charts.speed,
               maker.percentiles("Collectives in a forward pass", "ms", forward_communication_samples(analysis)));
  add_batch_charts(analysis, maker, charts.scheduler);
  add_if_drawn(charts.scheduler, queue_chart(analysis, maker));
  add_if_drawn(charts.scheduler, kv_usage_chart(analysis, maker));
  return charts;
}

chart::Timeline slowest_request_chart(const Analysis& analysis, const Summary& summary) {
  chart::Timeline bars{.title = "Where the slowest requests spent their time",
                       .x = {.label = "Total time in each stage", .unit = chart::Unit::nanoseconds, .min = 0},
                       .kinds = {stage_names.begin(), stage_names.end()}};
  for (const SlowRequest& slow : summary.slowest) {
    double end = 0;
    for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
      const double begin = std::exchange(end, end + slow.by_stage[stage] * 1000);
      if (end > begin) bars.spans.push_back({bars.lanes.size(), begin, end, stage, format_duration(end - begin)});
    }
    bars.lanes.push_back(shortened(analysis.recording.requests[slow.request->id].text, 32));
  }
  return bars;
}

}  // namespace hccl_diag::serving
