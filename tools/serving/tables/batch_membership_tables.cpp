#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "serving/tables/fields.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

void write_batch_exec_table(const Analysis& analysis, const TableOutput& output) {
  struct Part {
    std::int64_t batch_id;
    const Event* first;
    double end;
  };
  std::vector<Part> parts;
  std::map<std::tuple<std::int64_t, std::uint32_t, std::string_view>, std::size_t> part_indexes;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.batch_id == 0 || batch.kind == BatchEvent::Kind::draft) continue;
    const Event& event = *batch.event;
    const auto [index, is_new] = part_indexes.try_emplace({batch.batch_id, event.process, event.name}, parts.size());
    if (is_new) parts.push_back({batch.batch_id, &event, event.end});
    parts[index->second].end = std::max(parts[index->second].end, event.end);
  }
  std::ranges::stable_sort(parts, {}, &Part::batch_id);

  using enum ColumnType;
  TableWriter table(output, "batch_exec",
                    {{"batch_id", integer}, {"event"}, {"pid", integer}, {"start", real}, {"end", real}});
  for (const Part& part : parts)
    table.add({part.batch_id, part.first->name, part.first->pid, part.first->start, part.end});
  table.finish();
}

/// How many KV blocks a request held, by the forward passes that it took part in.
class BlockCounts {
 public:
  explicit BlockCounts(const Analysis& analysis) : of_request_(analysis.requests.size()) {
    for (const BatchEvent& batch : analysis.batches.events) {
      const Value* blocks = batch.event->find("blocks");
      if (batch.kind != BatchEvent::Kind::forward || !batch.fits_role || blocks == nullptr) continue;
      const std::vector<double> counts = numbers_of(*blocks);
      for (std::size_t position = 0; position < std::min(counts.size(), batch.event->entries.size()); ++position) {
        of_request_[batch.event->entries[position].request].push_back({batch.event->start, counts[position]});
      }
    }
  }

  /// Returns the count in the first pass at or after `time`, or in the last pass if there is none.
  std::optional<double> at(RequestId request, double time) const {
    const std::vector<Sample>& samples = of_request_[request];
    if (samples.empty()) return std::nullopt;
    const auto next = std::ranges::lower_bound(samples, time, {}, &Sample::time);
    return (next == samples.end() ? samples.back() : *next).value;
  }

 private:
  std::vector<std::vector<Sample>> of_request_;
};

void write_batch_req_table(const Analysis& analysis, const TableOutput& output) {
  using Member = std::pair<const BatchEvent*, const Entry*>;
  std::map<std::string_view, std::vector<Member>> members_by_id;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.kind != BatchEvent::Kind::schedule || !batch.fits_role) continue;
    for (const Entry& entry : batch.event->entries) {
      if (entry.fields == nullptr) continue;
      const std::string_view id = analysis.recording.requests[entry.request].text;
      members_by_id[entry.fields->req_id.empty() ? id : entry.fields->req_id].emplace_back(&batch, &entry);
    }
  }

  using enum ColumnType;
  TableWriter table(output, "batch_req",
                    {{"batch_id", integer}, {"req_id"}, {"rid"}, {"iter", integer}, {"block", integer}});
  const BlockCounts blocks(analysis);
  for (auto& [id, members] : members_by_id) {
    std::ranges::stable_sort(members, {}, [](const Member& member) { return member.second->fields->iter; });
    for (const auto& [batch, entry] : members) {
      table.add({batch->batch_id, id, analysis.recording.requests[entry->request].text, entry->fields->iter,
                 count_field(blocks.at(entry->request, batch->event->start))});
    }
  }
  table.finish();
}

}  // namespace

void write_batch_membership_tables(const Analysis& analysis, const TableOutput& output) {
  if (output.database == nullptr) return;
  write_batch_exec_table(analysis, output.database_only());
  write_batch_req_table(analysis, output.database_only());
}

}  // namespace hccl_diag::serving
