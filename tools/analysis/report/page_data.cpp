#include "analysis/report/page_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/hang/hang_output.hpp"
#include "analysis/slow/slow_output.hpp"
#include "analysis/stacks/stack_output.hpp"

namespace hccl_diag::collectives {
namespace {

/// The limit holds for all ranks together. A row takes about 90 bytes.
constexpr std::size_t most_breakdown_rows = 20'000;

/// Whole nanoseconds, or null.
void write_whole(JsonWriter& json, double value) {
  std::isfinite(value) ? json.value(std::llround(value)) : json.null();
}

class ExplorerData {
 public:
  ExplorerData(const JobReport& report, const Job& job)
      : report_(report), slow_(report.slow), job_(job), origin_(job.ranks.empty() ? 0 : job.ranks[0].period.begin) {}

  std::string text() && {
    json_.begin_object().member("launch_only", slow_.has_launch_times_only());
    json_.member("steps_inferred", slow_.steps.inferred).member("step_count", slow_.steps.times.size());
    time("median_step", slow_.steps.median_duration());
    time("clock_error", slow_.clock_error.value_or(NAN));
    json_.member("suspects", slow_.suspects).member("victims", slow_.victims).begin_array("figures");
    for (const StepFigure& figure : step_figures) json_.value(figure.heading);
    json_.end_array().begin_array("ranks");
    for (const RankEvidence& rank : slow_.ranks) write_rank(rank);
    json_.end_array().begin_array("communicators");
    for (const Communicator& comm : job_.communicators) write_communicator(comm);
    json_.end_array().begin_array("findings");
    for (const Finding& finding : slow_.findings) {
      json_.begin_object().member("kind", name_of(finding.kind)).member("ranks", finding.ranks);
      time("gain", finding.gain).end_object();
    }
    json_.end_array();
    write_stragglers("culprits", slow_.culprits);
    write_stragglers("stalls", slow_.stalls);
    write_stragglers("masked", slow_.masked);
    if (report_.ending && report_.ending->diagnosis.is_finding()) {
      hang::write_diagnosis(json_.begin_object("hang"), report_.ending->diagnosis, report_.ending->job);
      json_.end_object();
    }
    json_.begin_array("late_steps");
    for (const LateStep& step : report_.late.steps) write_step(step);
    json_.end_array().member("sites", site_texts_).end_object();
    return out_.take();
  }

 private:
  JsonWriter& time(std::string_view key, double value) {
    write_whole(json_.key(key), value);
    return json_;
  }

  void write_parts(const TimeParts& parts) {
    for (const StepFigure& figure : step_figures) write_whole(json_, figure.of(parts));
  }

  void write_rank(const RankEvidence& rank) {
    const RankRecord& record = *job_.find_rank(rank.rank);
    json_.begin_object().member("rank", rank.rank).member("host", record.host).member("pid", record.pid);
    json_.member("stage", rank.stage).member("pipeline", rank.pipeline);
    time("excess", slow_.excess_of(rank.rank));
    if (!slow_.has_launch_times_only()) {
      time("own", rank.times.own);
      time("wait", rank.times.wait);
      time("transfer", rank.times.transfer);
    }
    const auto late = report_.late.step_counts.find(rank.rank);
    json_.member("late_step_count", late == report_.late.step_counts.end() ? 0 : late->second);
    if (const auto own = report_.breakdown.ranks.find(rank.rank); own != report_.breakdown.ranks.end()) {
      write_rank_parts(own->second);
    }
    json_.end_object();
  }

  /// Each step is its number and then its figures.
  void write_rank_parts(const RankBreakdown& rank) {
    json_.begin_array("parts");
    write_parts(rank.total);
    json_.end_array().member("parts_step_count", rank.steps.size()).begin_array("parts_by_step");
    std::size_t room = std::max<std::size_t>(1, most_breakdown_rows / slow_.ranks.size());
    for (auto step = rank.steps.begin(); step != rank.steps.end() && room > 0; ++step, --room) {
      json_.begin_array().value(step->first);
      write_parts(step->second);
      json_.end_array();
    }
    json_.end_array();
  }

  void write_communicator(const Communicator& comm) {
    json_.begin_object().member("name", comm.name).begin_array("members");
    for (const Rank rank : comm.members) rank == no_rank ? json_.null() : json_.value(rank);
    json_.end_array().end_object();
  }

  void write_stragglers(std::string_view key, const std::vector<Straggler>& stragglers) {
    json_.begin_array(key);
    for (const Straggler& straggler : stragglers) {
      json_.begin_object().member("rank", straggler.rank).member("cause", cause_in_words(straggler));
      json_.member("on_card", straggler.where == Where::card);
      write_stack(json_, straggler.in_python ? straggler.in_python->stack : Stack());
      time("cost", straggler.cost).end_object();
    }
    json_.end_array();
  }

  void write_step(const LateStep& step) {
    const std::vector<StepTime>& steps = slow_.steps.times;
    const auto known =
        std::ranges::lower_bound(steps, step.begin, {}, [](const StepTime& one) { return one.period.begin; });
    const bool is_known = known != steps.end() && known->period.begin == step.begin;
    json_.begin_object().member("rank", step.rank).key("step");
    is_known ? json_.value(known->number) : json_.null();
    time("length", is_known ? known->duration() : NAN);
    time("delay", step.delay).member("call_count", step.call_count).begin_array("calls");
    for (const LateCall& call : step.calls) write_call(call);
    json_.end_array().end_object();
  }

  /// Each member is six numbers: its rank, its launch, arrival and end from the first arrival, its wait and transfer.
  void write_call(const LateCall& call) {
    const Time first = std::ranges::min(call.members, {}, &MemberTimes::arrival).arrival;
    json_.begin_object().member("comm", call.comm).member("op", name_of(call.kind)).member("number", call.number);
    json_.member("is_message", is_point_to_point(call.kind))
        .member("bytes", call.bytes)
        .member("at", elapsed(origin_, first));
    if (report_.describe_site && !call.site.module.empty()) json_.member("site", number_of(call.site));
    time("delay", call.delay).begin_array("members");
    for (const MemberTimes& member : call.members) {
      json_.value(member.rank).value(elapsed(first, member.launch)).value(elapsed(first, member.arrival));
      member.end == 0 ? json_.null() : json_.value(elapsed(first, member.end));
      write_whole(json_, member.wait);
      write_whole(json_, member.transfer);
    }
    json_.end_array().end_object();
  }

  std::size_t number_of(const CallSite& site) {
    const auto [entry, is_new] =
        site_numbers_.try_emplace({site.module, site.build_id, site.offset}, site_texts_.size());
    if (is_new) site_texts_.push_back(report_.describe_site(site));
    return entry->second;
  }

  const JobReport& report_;
  const SlowAnalysis& slow_;
  const Job& job_;
  Time origin_;
  StringSink out_;
  JsonWriter json_{out_};
  std::map<std::tuple<std::string, std::string, std::uint64_t>, std::size_t> site_numbers_;
  std::vector<std::string> site_texts_;
};

void write_axis(JsonWriter& json, std::string_view key, const chart::Axis& axis) {
  constexpr std::array units{"plain", "whole", "ns", "bytes", "bytes/s", "fraction"};
  json.begin_object(key).member("label", axis.label).member("unit", units.at(static_cast<std::size_t>(axis.unit)));
  json.member("logarithmic", axis.logarithmic).member("min", axis.min).member("max", axis.max);
  json.member("categories", axis.categories).end_object();
}

/// Fractions keep four decimals, and all else none.
void write_values(JsonWriter& json, std::string_view key, const std::vector<double>& values, const chart::Axis& axis) {
  json.begin_array(key);
  for (const double value : values) {
    axis.unit == chart::Unit::fraction ? void(json.value(std::round(value * 1e4) / 1e4)) : write_whole(json, value);
  }
  json.end_array();
}

template <class Chart, class WriteContent>
std::string chart_json(std::string_view kind, const Chart& chart, const WriteContent& write_content) {
  StringSink out;
  JsonWriter json(out);
  json.begin_object().member("kind", kind);
  write_axis(json, "x", chart.x);
  write_axis(json, "y", chart.y);
  write_content(json);
  json.end_object();
  return out.take();
}

}  // namespace

std::string explorer_data(const JobReport& report, const Job& job) { return ExplorerData(report, job).text(); }

std::string chart_data(const chart::HeatMap& map) {
  return chart_json("map", map, [&](JsonWriter& json) {
    write_axis(json, "color", map.color);
    write_values(json.member("columns", map.columns), "values", map.values, map.color);
  });
}

std::string chart_data(const chart::Bars& bars) {
  return chart_json("bars", bars, [&](JsonWriter& json) {
    json.begin_array("series");
    for (const chart::BarSeries& series : bars.series) {
      write_values(json.begin_object().member("name", series.name), "y", series.values, bars.y);
      json.end_object();
    }
    json.end_array();
  });
}

std::string chart_data(const chart::Lines& lines) {
  return chart_json("lines", lines, [&](JsonWriter& json) {
    json.begin_array("series");
    for (const chart::Series& series : lines.series) {
      write_values(json.begin_object().member("name", series.name), "x", series.x, lines.x);
      write_values(json, "y", series.y, lines.y);
      json.end_object();
    }
    json.end_array();
  });
}

}  // namespace hccl_diag::collectives
