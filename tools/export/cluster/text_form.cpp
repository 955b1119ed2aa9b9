#include <unistd.h>

#include <algorithm>

#include "export/cluster/output_forms.hpp"
#include "formats/ascend/files/json_keys.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "io/console.hpp"
#include "io/error.hpp"
#include "io/output/csv_writer.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::cluster {
namespace {

constexpr std::size_t window_bytes = 8192;

void write_totals(JsonWriter& json, const OpTotals& totals) {
  ascend::write_times(json.begin_object(), totals.times());
  json.begin_object(ascend::keys::traffic);
  for (const auto& [traffic, packets] : totals.transports()) ascend::write_traffic(json, traffic, packets);
  json.end_object().end_object();
}

}  // namespace

OpTexts::OpTexts(const ascend::Profile& profile) {
  StringSink out;
  text.reserve(profile.ops.size() * 1024);
  for (const ascend::Op& op : profile.ops) {
    JsonWriter json(out);
    ascend::write_op(json, op, profile);
    text += out.take();
    ends.push_back(text.size());
  }
}

CommunicationFile::CommunicationFile(std::filesystem::path scratch_folder)
    : scratch_folder_(std::move(scratch_folder)), spool_(nullptr, std::fclose) {
  const TemporaryPath name(scratch_folder_);
  spool_.reset(std::fopen(name.path().c_str(), "w+xe"));
  if (!spool_) fail_with_errno(scratch_folder_, "write");
}

void CommunicationFile::add(const ascend::Profile& profile, const OpTexts& texts) {
  if (std::fwrite(texts.text.data(), 1, texts.text.size(), spool_.get()) != texts.text.size() ||
      std::fflush(spool_.get()) != 0) {
    fail_with_errno(scratch_folder_, "write");
  }
  const std::int32_t rank = profile.facts.rank;
  for (std::size_t index = 0; index < profile.ops.size(); ++index) {
    const ascend::Op& op = profile.ops[index];
    const GroupKey group = GroupKey::of(op.key);
    Section& section = sections_[{{group.p2p, names_.intern(group.id)}, names_.intern(op.key.step)}];
    auto found = section.indices.find(op.key.name);
    if (found == section.indices.end()) {
      const ascend::OpKey key{.name = names_.copy(op.key.name), .group = names_.intern(op.key.group)};
      found = section.indices.emplace(key.name, section.ops.size()).first;
      section.ops.emplace_back().first = key;
    }
    std::vector<Record>& records = section.ops[found->second].second;
    if (!records.empty() && records.back().rank == rank) continue;  // A key that the file has twice.
    const std::size_t begin = index == 0 ? 0 : texts.ends[index - 1];
    records.push_back({spool_size_ + begin, static_cast<std::uint32_t>(texts.ends[index] - begin), rank});
    section.totals[rank].add(op, profile);
  }
  spool_size_ += texts.text.size();
}

std::string_view CommunicationFile::text_of(const Record& record) {
  Window& window = windows_[record.rank];
  if (record.offset < window.offset || record.offset + record.size > window.offset + window.text.size()) {
    window.offset = record.offset;
    window.text.resize(
        std::min<std::uint64_t>(std::max<std::size_t>(record.size, window_bytes), spool_size_ - record.offset));
    const ssize_t count =
        pread(fileno(spool_.get()), window.text.data(), window.text.size(), static_cast<off_t>(record.offset));
    if (count != static_cast<ssize_t>(window.text.size())) fail_with_errno(scratch_folder_, "read back");
  }
  return std::string_view(window.text).substr(record.offset - window.offset, record.size);
}

void CommunicationFile::write_step(JsonWriter& json,
                                   const std::vector<std::pair<std::string_view, const Section*>>& sections) {
  std::map<std::string_view, std::map<std::int32_t, OpTotals>> totals;
  for (const auto& [group, section] : sections) {
    for (const auto& [key, records] : section->ops) {
      json.begin_object(key.text());
      for (const Record& record : records) json.key(std::to_string(record.rank)).raw(text_of(record));
      json.end_object();
    }
    for (const auto& [rank, sums] : section->totals) totals[group][rank].add(sums);
  }
  for (const auto& [group, ranks] : totals) {
    json.begin_object(fmt::format("{}@{}", ascend::keys::total, group));
    for (const auto& [rank, sums] : ranks) write_totals(json.key(std::to_string(rank)), sums);
    json.end_object();
  }
}

void CommunicationFile::write(const std::filesystem::path& path, const Groups& groups) {
  if (sections_.empty()) return;
  std::map<Ranks, std::map<std::string_view, std::vector<std::pair<std::string_view, const Section*>>>> layout;
  for (const auto& [key, section] : sections_) {
    const auto& [group, step] = key;
    layout[groups.mentioned_by().at(group)][step].emplace_back(group.id, &section);
  }

  OutputFile file(path);
  JsonWriter json(file);
  Progress progress("Writing", sections_.size());
  json.begin_object();
  for (const auto& [ranks, steps] : layout) {
    json.begin_object(tuple_text(ranks, Form::text));
    for (const auto& [step, sections] : steps) {
      write_step(json.begin_object(step), sections);
      json.end_object();
      progress.advance(sections.size());
    }
    json.end_object();
  }
  json.end_object();
  file.commit();
}

void write_matrix_json(const std::filesystem::path& path, const std::vector<ascend::Link>& links,
                       const Groups& groups) {
  if (links.empty()) return;
  std::map<Ranks, std::map<std::string_view, std::map<std::string, std::vector<const ascend::Link*>>>> layout;
  for (const ascend::Link& link : links) {
    layout[groups.mentioned_by().at(GroupKey::of(link.key))][link.key.step][link.key.text()].push_back(&link);
  }

  OutputFile file(path);
  JsonWriter json(file);
  json.begin_object();
  for (const auto& [ranks, steps] : layout) {
    json.begin_object(tuple_text(ranks, Form::text));
    for (const auto& [step, keys] : steps) {
      json.begin_object(step);
      for (const auto& [key, entries] : keys) {
        json.begin_object(key);
        for (const ascend::Link* link : entries) {
          if (link->source >= 0) ascend::write_link(json, *link);
        }
        json.end_object();
      }
      json.end_object();
    }
    json.end_object();
  }
  json.end_object();
  file.commit();
}

void write_groups_json(const std::filesystem::path& path, const Groups& groups) {
  OutputFile file(path);
  JsonWriter json(file);
  json.begin_object();
  for (const bool p2p : {false, true}) {
    json.begin_array(GroupKey{p2p}.type());
    for (const auto& [key, ranks] : groups.mentioned_by()) {
      if (key.p2p == p2p) json.value(ranks);
    }
    json.end_array();
  }
  json.begin_array("comm_group_parallel_info");
  for (const GroupRow& group : groups.rows(Form::text)) {
    json.begin_object().member("type", group.key.type()).member("rank_set", group.members);
    json.member("group_name", group.key.id).member("group_id", group.label).member("pg_name", group.role).end_object();
  }
  json.end_array().end_object();
  file.commit();
}

void write_steps_csv(const std::filesystem::path& path, const ClusterSteps& steps) {
  if (steps.rows.empty()) return;
  OutputFile file(path);
  CsvWriter csv(file, {.crlf = true});
  csv.cell("Step").cell("Type").cell("Index").cells(steps.columns);
  if (steps.has_positions) csv.cell("DP Index").cell("PP Index").cell("TP Index");
  csv.end_row();
  for (const StepRow& row : steps.rows) {
    csv.cell(row.step).cell(row.type).cell(row.index).cells(row.values);
    if (row.position) csv.cells(*row.position);
    if (!row.position && steps.has_positions) csv.cell("NA").cell("NA").cell("NA");
    csv.end_row();
  }
  file.commit();
}

}  // namespace hccl_diag::cluster
