#include "analysis/summary/summary_output.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/summary/recording_cost.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_rows = 24;

/// A table whose rows end in the figures of a tally, as far as the job's timing has them.
class TallyTable {
 public:
  TallyTable(std::vector<std::string> headings, Timing timing) : timing_(timing), table_({}) {
    headings.insert(headings.end(), {"Calls", "Bytes"});
    if (has_launch_times()) headings.emplace_back("Launch time");
    if (timing != Timing::launch_only) headings.insert(headings.end(), {"Time", "Mean", "Longest", "Bandwidth"});
    if (timing != Timing::launch_only) headings.insert(headings.end(), {"Wait", "Transfer"});
    table_ = Table(std::move(headings));
  }

  void add(std::vector<Cell> cells, const Tally& tally) {
    const auto timed = [&](std::uint64_t time) { return Cell::duration(tally.timed_calls == 0 ? NAN : 1.0 * time); };
    cells.insert(cells.end(), {Cell::count(tally.calls), Cell::bytes(tally.bytes)});
    if (has_launch_times()) cells.push_back(Cell::duration(tally.launch_time));
    if (timing_ != Timing::launch_only) {
      cells.insert(cells.end(), {timed(tally.time), Cell::duration(tally.mean_time()), timed(tally.longest),
                                 Cell::bandwidth(tally.bandwidth())});
    }
    const auto split = [&](std::uint64_t time) { return Cell::duration(tally.has_split() ? 1.0 * time : NAN); };
    if (timing_ != Timing::launch_only) cells.insert(cells.end(), {split(tally.wait), split(tally.transfer)});
    table_.add_row(std::move(cells));
  }

  const Table& table() const { return table_; }

 private:
  bool has_launch_times() const { return timing_ == Timing::launch_only || timing_ == Timing::mixed; }

  Timing timing_;
  Table table_;
};

/// Pointers to the entries, the one with most time first.
template <class Entries, class TallyOf>
auto by_falling_time(const Entries& entries, TallyOf tally_of) {
  std::vector<const typename Entries::value_type*> sorted;
  sorted.reserve(entries.size());
  for (const auto& entry : entries) sorted.push_back(&entry);
  std::ranges::stable_sort(sorted, std::greater(), [&](const auto* entry) {
    const Tally& tally = tally_of(*entry);
    return std::pair(tally.time + tally.launch_time, tally.calls);
  });
  return sorted;
}

Table table_by_size(const Summary& summary, Timing timing, std::size_t limit) {
  auto sizes = by_falling_time(
      summary.by_size, [](const auto& entry) -> auto& { return entry.second; });
  sizes.resize(std::min(sizes.size(), limit));
  std::ranges::sort(sizes, {}, [](const auto* entry) { return std::pair(name_of(entry->first.first), entry->first); });
  TallyTable table({"Op", "Up to"}, timing);
  for (const auto* entry : sizes)
    table.add({name_of(entry->first.first), Cell::bytes(entry->first.second)}, entry->second);
  return table.table();
}

/// Of more than `limit` ranks, those with the most and with the least time.
Table table_by_rank(const Summary& summary, Timing timing, std::size_t limit) {
  auto ranks = by_falling_time(
      summary.ranks, [](const RankSummary& rank) -> auto& { return rank.total; });
  if (ranks.size() > limit) {
    const auto half = static_cast<std::ptrdiff_t>(limit / 2);
    ranks.erase(ranks.begin() + half, ranks.end() - half);
  }
  std::ranges::sort(ranks, {}, &RankSummary::rank);
  TallyTable table({"Rank", "Host"}, timing);
  for (const RankSummary* rank : ranks) table.add({rank->rank, rank->host}, rank->total);
  return table.table();
}

std::vector<std::string> endings_of(const Summary& summary, const Job& job) {
  std::vector<std::string> sentences;
  Tally total;
  for (const auto& [kind, tally] : summary.by_kind) total += tally;
  if (total.failed != 0) sentences.push_back(counted(total.failed, "call") + " failed.");
  if (total.unfinished != 0) sentences.push_back(counted(total.unfinished, "call") + " had not ended.");

  std::vector<Rank> without_exit;
  for (const RankRecord& rank : job.ranks) {
    if (!rank.life.exit && rank.life.last_sign < job.window.end) without_exit.push_back(rank.rank);
  }
  if (job.has.signs_of_life && !without_exit.empty()) {
    sentences.push_back(fmt::format("There is no mark of exit from {}: still running, or killed. See `hccl-diag hang`.",
                                    format_ranks(without_exit)));
  }
  if (job.has.signs_of_life && job.missing_ranks.empty() &&
      std::ranges::all_of(summary.ranks, &RankSummary::complete)) {
    sentences.emplace_back("Nothing was dropped.");
  }
  return sentences;
}

}  // namespace

SummaryTables tabulate(const Summary& summary, const Job& job) {
  TallyTable kinds({"Op"}, job.timing);
  for (const auto* entry : by_falling_time(
           summary.by_kind, [](const auto& one) -> auto& { return one.second; })) {
    kinds.add({name_of(entry->first)}, entry->second);
  }
  TallyTable comms({"Communicator", "Ranks"}, job.timing);
  for (const auto* entry : by_falling_time(
           summary.by_communicator, [](const auto& one) -> auto& { return one.second.total; })) {
    comms.add({entry->first, Cell::count(entry->second.size)}, entry->second.total);
  }
  return {kinds.table(), table_by_size(summary, job.timing, SIZE_MAX), comms.table(),
          table_by_rank(summary, job.timing, SIZE_MAX)};
}

std::string summary_text(const Summary& summary, const Job& job) {
  std::string text = fmt::format("{}.\n{}\n", describe_job(job), describe_timing(job.timing));
  for (const std::string& sentence : caveats_of(job)) text += printable(sentence) + '\n';
  for (const std::string& sentence : endings_of(summary, job)) text += sentence + '\n';
  text += describe_recording_cost(job);
  const std::string breakdown = breakdown_text(summary.breakdown, most_rows);
  if (summary.by_kind.empty()) return text + "\nNo op was recorded.\n" + breakdown;

  const SummaryTables tables = tabulate(summary, job);
  const auto add_section = [&](std::string_view title, const Table& table, std::size_t all, std::string_view which) {
    const std::string part =
        all > most_rows ? fmt::format(" (the {} of {} {})", most_rows, format_count(all), which) : "";
    text += fmt::format("\n{}{}\n{}", title, part, table.text(2, most_rows));
  };
  add_section("By op, summed over ranks", tables.by_kind, 0, "");
  add_section("By size", table_by_size(summary, job.timing, most_rows), summary.by_size.size(), "with most time");
  add_section("By communicator", tables.by_communicator, 0, "");
  add_section("By rank", table_by_rank(summary, job.timing, most_rows), summary.ranks.size(),
              "with most and least time");
  text += breakdown;
  if (const Table events = event_table(summary.counters); !events.empty()) add_section("Counters", events, 0, "");
  if (job.timing != Timing::launch_only) {
    text += "\nTime and bandwidth include waiting for other ranks; `hccl-diag slow` says who caused it.\n";
  }
  return text;
}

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
