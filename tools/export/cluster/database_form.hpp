#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "export/cluster/overview.hpp"
#include "support/sqlite/inserter.hpp"

namespace hccl_diag::cluster {

/// cluster_analysis.db. A table without rows is not created.
class ClusterDatabase {
 public:
  explicit ClusterDatabase(const std::filesystem::path& path);

  void add_ops(const ascend::Profile& profile);
  void add_matrix(const std::vector<ascend::Link>& links);
  /// Adds groups, steps and hosts, and closes the file.
  void finish(const Overview& overview);

 private:
  struct OpTables {
    sqlite::Inserter times;
    sqlite::Inserter bandwidths;

    void add_times(const ascend::OpKey& key, std::int32_t rank, const ascend::OpTimes& figures);
    void add_traffic(const ascend::OpKey& key, std::int32_t rank, const ascend::Traffic& traffic,
                     std::span<const ascend::Packets> packets);
  };

  OpTables& op_tables();
  void add_groups(const std::vector<GroupRow>& groups);
  void add_steps(const ClusterSteps& steps);
  void add_hosts(const std::vector<ascend::RankFacts>& ranks);

  sqlite::Database database_;
  std::optional<OpTables> op_tables_;
};

}  // namespace hccl_diag::cluster
