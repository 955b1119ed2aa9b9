#include "export/cluster/recipes.hpp"

#include "formats/ascend/files/timed_ops.hpp"

namespace hccl_diag::cluster {

void OpDurations::add(const ascend::Profile& profile) {
  const auto add_record = [&](std::string_view label, std::string_view name, std::string_view data_type,
                              const Record& record) {
    if (name.find("send") != std::string_view::npos || name.find("receive") != std::string_view::npos) return;
    Group& group = groups[text.intern(label)];
    const auto [index, is_new] = group.indices.try_emplace(text.intern(name), group.ops.size());
    if (is_new) group.ops.push_back({index->first, text.intern(data_type)});
    group.ops[index->second].records.push_back(record);
  };
  const std::int32_t rank = profile.facts.rank;
  for (const ascend::TimedOp& op : profile.timed_ops) {
    add_record(op.group_label.empty() ? op.key.group : op.group_label, op.key.name, op.data_type,
               {rank, op.begin_ns, op.end_ns - op.begin_ns, op.bytes()});
  }
  if (!profile.timed_ops.empty()) return;
  for (const ascend::Op& op : profile.ops) {
    add_record(op.key.group, op.key.name, "",
               {rank, ascend::bounded_ns(op.times.start_us * 1e3), ascend::bounded_ns(op.times.elapse_ms * 1e6)});
  }
}

void add_distribution_columns(std::vector<sqlite::Column>& columns) {
  columns.push_back({"Count", "INTEGER"});
  for (const char* name : {"MeanNs", "StdNs", "MinNs", "Q1Ns", "MedianNs", "Q3Ns", "MaxNs", "SumNs"})
    columns.push_back({name, "REAL"});
}

void add_distribution_values(std::vector<sqlite::Value>& values, const Distribution& distribution) {
  values.insert(values.end(), {distribution.count, distribution.mean, distribution.sample_deviation, distribution.min,
                               distribution.first_quartile, distribution.median, distribution.third_quartile,
                               distribution.max, distribution.sum});
}

}  // namespace hccl_diag::cluster
