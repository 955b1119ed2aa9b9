#include <cmath>

#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/culprit_causes.hpp"
#include "analysis/slow/slow_output.hpp"

namespace hccl_diag::collectives {
namespace {

void write_stragglers(JsonWriter& json, std::string_view key, const std::vector<Straggler>& stragglers,
                      const SlowAnalysis& slow, const Job& job, std::span<const Diagnosis> causes = {}) {
  json.begin_array(key);
  for (const Straggler& straggler : stragglers) {
    const RankRecord& rank = job.ranks[straggler.place];
    const Period period = slow.rounds.period(straggler.rounds);
    json.begin_object().member("rank", rank.rank).member("cost_ms", json_ms(straggler.cost)).member("host", rank.host);
    json.member("begin_ns", period.begin).member("end_ns", period.end).member("once", straggler.once);
    if (!causes.empty()) write_cause(json, causes[&straggler - stragglers.data()]);
    json.end_object();
  }
  json.end_array();
}

void write_slow_links(JsonWriter& json, const SlowAnalysis& slow, const Job& job) {
  json.begin_array("slow_links");
  for (const SlowLink& link : slow.links.slow) {
    json.begin_object();
    if (link.comm) {
      std::vector<Rank> members = job.communicators[*link.comm].members;
      std::erase(members, no_rank);
      json.member("communicator", job.communicators[*link.comm].name).member("ranks", members);
    } else {
      json.member("from", link.from).member("to", link.to).member("link", name_of(link.link));
      json.member("ranks", std::vector{link.from, link.to});
    }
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

void write_evidence(JsonWriter& json, const SlowAnalysis& slow, const Job& job) {
  const auto if_blocking = [&](double time) { return slow.from_launch_gaps ? NAN : json_ms(time); };
  json.begin_array("ranks");
  for (std::size_t place = 0; place < job.ranks.size(); ++place) {
    const RankTimes& times = slow.times[place];
    json.begin_object().member("rank", job.ranks[place].rank);
    json.member("excess_ms", json_ms(slow.excess_of(place)));
    json.member("own_ms", if_blocking(times.own)).member("wait_ms", if_blocking(times.wait));
    json.member("transfer_ms", if_blocking(times.transfer)).member("late_ms", if_blocking(slow.lateness[place]));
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
  write_stragglers(json, "culprits", slow.stragglers.culprits, slow, job, slow.causes);
  json.member("victims", slow.victims).member("crowded_out", slow.crowded_out);
  write_stragglers(json, "stalls", slow.stragglers.stalls, slow, job);
  write_slow_links(json, slow, job);
  json.member("duration_ms", json_ms(slow.span()));
  json.member("method", slow.from_launch_gaps ? "launch_gaps" : "own_time");
  json.member("clock_error_ms", json_ms(slow.clocks.error_bound().value_or(NAN)));
  write_coverage(json, job, words.caveats);
  write_evidence(json, slow, job);
  write_steps(json, slow);
  json.end_object();
}

}  // namespace hccl_diag::collectives
