#include <cmath>

#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/summary/recording_cost.hpp"
#include "analysis/summary/summary_output.hpp"

namespace hccl_diag::collectives {
namespace {

void write_tally(JsonWriter& json, const Tally& tally, Timing timing) {
  const auto milliseconds = [&](std::string_view key, bool known, std::uint64_t nanoseconds) {
    json.member(key, known ? static_cast<double>(nanoseconds) / millisecond : NAN);
  };
  json.member("calls", tally.calls).member("bytes", tally.bytes);
  json.member("unfinished", tally.unfinished).member("failed", tally.failed);
  milliseconds("time_ms", tally.timed_calls != 0, tally.time);
  milliseconds("longest_ms", tally.timed_calls != 0, tally.longest);
  json.member("bytes_per_second", std::round(tally.bandwidth()));
  milliseconds("launch_ms", timing == Timing::launch_only || timing == Timing::mixed, tally.launch_time);
  milliseconds("wait_ms", tally.has_split(), tally.wait);
  milliseconds("transfer_ms", tally.has_split(), tally.transfer);
  milliseconds("device_wait_ms", tally.has_device_split(), tally.device_wait);
  milliseconds("transit_ms", tally.has_device_split(), tally.device_transit);
}

void write_rank(JsonWriter& json, const RankSummary& rank, const RankBreakdown& breakdown, Timing timing) {
  json.begin_object().member("rank", rank.rank).member("host", rank.host);
  // Kinds from a newer writer share one name.
  std::map<std::string_view, std::uint64_t> calls_by_name;
  for (const auto& [kind, calls] : rank.calls_by_kind) calls_by_name[name_of(kind)] += calls;
  json.begin_object("ops");
  for (const auto& [name, calls] : calls_by_name) json.member(name, calls);
  json.end_object();

  json.member("dropped", rank.dropped).member("complete", rank.complete).member("exit_status", rank.exit_status);
  json.begin_object("loss").member("dropped_calls", rank.loss.dropped_calls);
  json.member("abandoned_messages", rank.loss.abandoned_messages).member("refused_records", rank.loss.refused_records);
  json.member("uncached_records", rank.loss.uncached_records).member("unwritten_events", rank.loss.unwritten_events);
  write_tally(json.end_object(), rank.total, timing);
  write_rank_breakdown(json, breakdown);
  json.end_object();
}

}  // namespace

void write_summary_json(Sink& out, const Summary& summary, const Job& job) {
  JsonWriter json(out, JsonStyle::indented);
  write_coverage(json.begin_object(), job, caveats_of(job));
  write_recording_cost(json, job);
  json.begin_array("ranks");
  for (const RankSummary& rank : summary.ranks)
    write_rank(json, rank, summary.breakdown.ranks.at(rank.rank), job.timing);
  json.end_array().begin_array("ops");
  for (const auto& [kind, tally] : summary.by_kind) {
    write_tally(json.begin_object().member("op", name_of(kind)), tally, job.timing);
    json.end_object();
  }
  json.end_array().begin_array("sizes");
  for (const auto& [size, tally] : summary.by_size) {
    write_tally(json.begin_object().member("op", name_of(size.first)).member("up_to_bytes", size.second), tally,
                job.timing);
    json.end_object();
  }
  json.end_array().begin_array("communicators");
  for (const auto& [name, comm] : summary.by_communicator) {
    write_tally(json.begin_object().member("name", name).member("size", comm.size), comm.total, job.timing);
    json.end_object();
  }
  write_breakdown(json.end_array(), summary.breakdown);
  write_counters(json, summary.counters);
  json.end_object();
}

}  // namespace hccl_diag::collectives
