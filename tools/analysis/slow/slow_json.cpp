#include <cmath>

#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/slow_output.hpp"
#include "analysis/stacks/stack_output.hpp"

namespace hccl_diag::collectives {
namespace {

void write_cause(JsonWriter& json, const Straggler& culprit) {
  json.key("where");
  culprit.where == Where::unknown ? json.null() : json.value(culprit.where == Where::card ? "card" : "host");
  const Usage& extra = culprit.cause.extra;
  write_stack(json, culprit.in_python ? culprit.in_python->stack : Stack());
  json.member("cause", name_of_cause(culprit)).key("extra");
  if (extra.time() <= 0) return void(json.null());
  json.begin_object().member("cpu_ms", json_ms(extra.cpu)).member("run_queue_ms", json_ms(extra.run_queue));
  json.member("blocked_ms", json_ms(extra.blocked)).member("minor_faults", std::llround(extra.minor_faults));
  json.member("major_faults", std::llround(extra.major_faults)).end_object();
}

void write_stragglers(JsonWriter& json, std::string_view key, const std::vector<Straggler>& stragglers,
                      const Job& job) {
  json.begin_array(key);
  for (const Straggler& straggler : stragglers) {
    json.begin_object().member("rank", straggler.rank).member("cost_ms", json_ms(straggler.cost));
    json.member("host", job.find_rank(straggler.rank)->host).member("begin_ns", straggler.period.begin);
    json.member("end_ns", straggler.period.end).member("once", straggler.once);
    write_cause(json, straggler);
    write_slow_kernels(json, straggler.kernels);
    json.end_object();
  }
  json.end_array();
}

void write_findings(JsonWriter& json, const SlowAnalysis& slow) {
  json.begin_array("findings");
  for (const Finding& finding : slow.findings) {
    json.begin_object().member("kind", name_of(finding.kind)).member("ranks", finding.ranks);
    json.member("gain_ms", json_ms(finding.gain)).end_object();
  }
  const auto rounded = [](double ratio) { return std::round(ratio * 1e4) / 1e4; };
  json.end_array().member("balanced_speedup", rounded(slow.balanced_speedup()));
  json.member("replay_error", rounded(slow.replay_error()));
}

void write_slow_links(JsonWriter& json, const SlowAnalysis& slow) {
  json.begin_array("slow_links");
  for (const SlowLink& link : slow.links.slow) {
    json.begin_object();
    if (link.route.comm.empty()) {
      json.member("from", link.route.from).member("to", link.route.to).member("link", name_of(link.route.link));
    } else {
      json.member("communicator", link.route.comm);
    }
    json.member("ranks", link.ranks);
    json.member("cost_ms", json_ms(link.cost)).member("bytes_per_second", std::round(link.bandwidth));
    json.member("usual_bytes_per_second", std::round(link.usual_bandwidth)).end_object();
  }
  json.end_array();
}

void write_steps(JsonWriter& json, const SlowAnalysis& slow) {
  const std::vector<StepTime>& steps = slow.steps.times;
  json.key("slowdown");
  if (const std::optional<Slowdown>& slowdown = slow.slowdown) {
    json.begin_object().member("first_step", steps[slowdown->first].number);
    json.member("last_step", slowdown->lasts ? std::nullopt : std::optional(steps[slowdown->last].number));
    json.member("begin_ns", steps[slowdown->first].period.begin).member("step_before_ms", json_ms(slowdown->before));
    json.member("step_during_ms", json_ms(slowdown->during)).member("ranks", slow.slowdown_culprits).end_object();
  } else {
    json.null();
  }
  json.member("steps_inferred", slow.steps.inferred).begin_array("steps");
  for (const StepTime& step : steps) {
    json.begin_object().member("step", step.number).member("begin_ns", step.period.begin);
    json.member("duration_ms", json_ms(step.duration())).end_object();
  }
  json.end_array();
}

void write_evidence(JsonWriter& json, const SlowAnalysis& slow) {
  const auto if_blocking = [&](double time) { return slow.has_launch_times_only() ? NAN : json_ms(time); };
  json.begin_array("ranks");
  for (const RankEvidence& rank : slow.ranks) {
    const RankTimes& times = rank.times;
    json.begin_object().member("rank", rank.rank).member("excess_ms", json_ms(slow.excess_of(rank.rank)));
    json.member("own_ms", if_blocking(times.own)).member("wait_ms", if_blocking(times.wait));
    json.member("transfer_ms", if_blocking(times.transfer)).member("late_ms", if_blocking(times.lateness));
    json.end_object();
  }
  json.end_array().begin_array("ops");
  for (const auto& [key, cost] : by_kind_and_size(slow.ops)) {
    json.begin_object()
        .member("op", name_of(key.kind))
        .member("up_to_bytes", key.size_class)
        .member("calls", cost.calls);
    json.member("wait_ms", if_blocking(cost.wait)).member("transfer_ms", if_blocking(cost.transfer));
    json.member("algorithm_bytes_per_second", std::round(cost.algorithm_bandwidth()));
    json.member("bus_bytes_per_second", std::round(cost.bus_bandwidth())).end_object();
  }
  json.end_array();
}

}  // namespace

double json_ms(double nanoseconds) { return std::round(nanoseconds / 1e3) / 1e3; }

void write_slow_json(Sink& out, const SlowAnalysis& slow, const Job& job) {
  const SlowWords words = put_into_words(slow, job);
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("verdict", name_of(slow.verdict)).member("summary", words.headline);
  write_stragglers(json, "culprits", slow.culprits, job);
  write_findings(json, slow);
  json.member("suspects", slow.suspects).member("victims", slow.victims).member("crowded_out", slow.crowded_out);
  write_stragglers(json, "stalls", slow.stalls, job);
  write_stragglers(json, "masked", slow.masked, job);
  write_slow_links(json, slow);
  json.member("duration_ms", json_ms(slow.span));
  json.member("method", slow.has_launch_times_only() ? "launch_gaps" : "own_time");
  json.member("clock_error_ms", json_ms(slow.clock_error.value_or(NAN)));
  write_coverage(json, job, words.caveats);
  write_evidence(json, slow);
  write_steps(json, slow);
  json.end_object();
}

}  // namespace hccl_diag::collectives
