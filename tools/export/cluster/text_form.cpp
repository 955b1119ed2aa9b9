#include "export/cluster/text_form.hpp"

#include "formats/ascend/files/op_json.hpp"
#include "io/output/csv_writer.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::cluster {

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
