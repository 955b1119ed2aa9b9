#include "bench/core/stress/model.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "support/text.hpp"

namespace hccl_diag::bench::stress {
namespace {

/// Takes the calls that were not dropped, one at a time, and ticks off the records that each must have caused.
class SequentialReporter {
 public:
  explicit SequentialReporter(const History& history) : history_(history), unexplained_(history.reported) {}

  bool explain(std::uint32_t serial) {
    const Call call = history_.calls[serial];
    switch (call.kind) {
      case CallKind::registration:
        // Tasks are pending here only if their report was dropped, and a START since then has them discarded.
        if (call.profiling != Profiling::off) discardable_ = pending_.size();
        return true;
      case CallKind::kernel:
        pending_.push_back(serial);
        return take({{Record::Kind::kernel_span, serial}}, call.profiling);
      case CallKind::task:
        pending_.push_back(serial);
        return true;
      default:
        return drain(serial, call);
    }
  }

  std::size_t unexplained() const { return unexplained_.size(); }

 private:
  bool drain(std::uint32_t serial, Call call) {
    bool reported = false;
    for (std::size_t discarded = 0; call.profiling != Profiling::off && !reported && discarded <= discardable_;
         ++discarded) {
      reported = take(records_of_drain(std::span(pending_).subspan(discarded), serial, call.kind), Profiling::on);
    }
    pending_.clear();
    discardable_ = 0;
    return reported || call.profiling != Profiling::on;
  }

  std::vector<Record> records_of_drain(std::span<const std::uint32_t> tasks, std::uint32_t serial,
                                       CallKind kind) const {
    std::vector<Record> records;
    for (const std::uint32_t task : tasks) {
      if (history_.calls[task].kind == CallKind::task) records.push_back({Record::Kind::task_span, task});
    }
    for (const std::uint32_t task : tasks) {
      const bool is_labelled = history_.calls[task].kind == CallKind::task && !history_.in_graph;
      if (is_labelled) records.push_back({Record::Kind::task_info, task});
    }
    if (kind == CallKind::report) records.push_back({Record::Kind::op_span, serial});
    return records;
  }

  /// All of `expected` or, unless profiling was on throughout, none of it.
  bool take(const std::vector<Record>& expected, Profiling profiling) {
    const bool came_next =
        expected.size() <= unexplained_.size() && std::equal(expected.begin(), expected.end(), unexplained_.begin());
    if (came_next && profiling != Profiling::off) unexplained_ = unexplained_.subspan(expected.size());
    return came_next || profiling != Profiling::on;
  }

  const History& history_;
  std::span<const Record> unexplained_;
  std::vector<std::uint32_t> pending_;
  std::size_t discardable_ = 0;
};

}  // namespace

std::string find_breach(const History& history) {
  const std::vector<std::uint32_t>& captured = history.captured;
  const auto destruction = static_cast<std::uint32_t>(history.calls.size() - 1);
  if (!history.captured_destruction) return "the capture lacks its destruction";
  if (const auto at = std::adjacent_find(captured.begin(), captured.end(), std::greater_equal());
      at != captured.end()) {
    return text("the capture has call {} after call {}", at[1], at[0]);
  }
  if (!captured.empty() && captured.back() >= destruction) return "the capture has a call that was never made";

  const std::uint64_t issued = destruction + history.steps;
  if (captured.size() + history.captured_steps + history.dropped != issued) {
    return text("{} calls were issued, but {} captured and {} counted as dropped", issued,
                captured.size() + history.captured_steps, history.dropped);
  }

  SequentialReporter model(history);
  for (const std::uint32_t serial : captured) {
    if (!model.explain(serial)) return text("libprofapi did not get exactly the records of call {}, in order", serial);
  }
  if (!model.explain(destruction)) return "libprofapi did not get the tasks that were pending at its destruction";
  if (model.unexplained() != 0) return text("libprofapi got {} records that no call explains", model.unexplained());
  return "";
}

}  // namespace hccl_diag::bench::stress
