// The two forms of the cluster analysis's output: four text files, or one database.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "export/cluster/groups.hpp"
#include "export/cluster/overview.hpp"
#include "io/output/json_writer.hpp"
#include "support/sqlite/inserter.hpp"

namespace hccl_diag::cluster {

/// The JSON of a profile's ops. Making it is the costly part, which any thread may do.
struct OpTexts {
  explicit OpTexts(const ascend::Profile& profile);

  std::string text;
  std::vector<std::size_t> ends;  ///< Where each op's object ends.
};

/// cluster_communication.json: {RANKS: {STEP: {OP: {RANK: ...}}}}. Input comes rank by rank and output goes op by op,
/// so the ops' text waits in a nameless file, and memory holds 16 bytes for each.
class CommunicationFile {
 public:
  explicit CommunicationFile(std::filesystem::path scratch_folder);

  void add(const ascend::Profile& profile, const OpTexts& texts);
  /// Writes nothing if there were no ops.
  void write(const std::filesystem::path& path, const Groups& groups);

 private:
  struct Record {
    std::uint64_t offset;
    std::uint32_t size;
    std::int32_t rank;
  };
  /// The ops of a group in a step.
  struct Section {
    std::unordered_map<std::string_view, std::size_t> indices;
    std::vector<std::pair<ascend::OpKey, std::vector<Record>>> ops;
    std::map<std::int32_t, OpTotals> totals;
  };

  void write_step(JsonWriter& json, const std::vector<std::pair<std::string_view, const Section*>>& sections);
  std::string_view text_of(const Record& record);

  /// The block of the temporary file that was last read for a rank. It usually holds the rank's next op too.
  struct Window {
    std::uint64_t offset = 0;
    std::string text;
  };

  std::filesystem::path scratch_folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
  std::uint64_t spool_size_ = 0;
  std::unordered_map<std::int32_t, Window> windows_;
  ascend::TextPool names_;
  std::map<std::pair<GroupKey, std::string_view>, Section> sections_;
};

// The three small text files. A matrix or step table without rows is not written.

void write_matrix_json(const std::filesystem::path& path, const std::vector<ascend::Link>& links, const Groups& groups);
void write_groups_json(const std::filesystem::path& path, const Groups& groups);
void write_steps_csv(const std::filesystem::path& path, const ClusterSteps& steps);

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
