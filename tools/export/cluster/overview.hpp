#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/cluster/groups.hpp"
#include "formats/ascend/files/profile.hpp"
#include "io/console.hpp"

namespace hccl_diag::cluster {

struct StepRow {
  std::string step;
  std::string_view type;  ///< "rank" or "stage".
  std::string index;      ///< The rank, or the stage's ranks.
  std::vector<double> values;
  std::optional<std::array<std::int64_t, 3>> position;  ///< Among the data, pipeline and tensor parallel ranks.
};

struct ClusterSteps {
  std::vector<std::string> columns;
  std::vector<StepRow> rows;
  bool has_positions = false;
};

/// All that is kept of the profiles once they have been read: everything but their ops.
class Overview {
 public:
  void add(const ascend::Profile& profile);

  /// The links in global ranks, with a "Total Op Info" per group and step. A rank is known by its link to itself, and
  /// in the database form also by the group's list of members. Links to the others draw a warning and get the ranks -1,
  /// which leaves their key in the text form and no more.
  std::vector<ascend::Link> matrix(Form form, const WarningSink& warn) const;

  /// A row per rank and step, then the largest values of each pipeline stage.
  ClusterSteps steps(Form form) const;

  /// Returns the parallel sizes of the first rank that states them, or null.
  const ascend::ParallelSizes* parallel_sizes() const;

  /// Returns text for the user on what was read and what is missing.
  std::string account() const;

  Groups groups;
  std::vector<ascend::RankFacts> ranks;

 private:
  struct RankLink {
    std::int32_t rank;
    ascend::Link link;
  };

  ascend::TextPool text_;
  std::vector<RankLink> links_;
  std::size_t op_count_ = 0;
  Ranks ranks_without_ops_;
};

/// The sums behind "Total Op Info": one rank's ops in one group and step.
class OpTotals {
 public:
  struct Transport {
    ascend::Traffic traffic;
    std::vector<ascend::Packets> packets;
  };

  void add(const ascend::Op& op, const ascend::Profile& profile);
  void add(const OpTotals& other);

  /// Returns the summed times with their ratios. The start time is absent.
  ascend::OpTimes times() const;
  /// Returns the sums for each transport, including the unused ones. The result points into this object.
  std::vector<Transport> transports() const;

 private:
  struct Sum {
    std::string transport;
    double megabytes = 0;
    double ms = 0;
    std::map<double, ascend::Packets> packets;

    void add(const ascend::Packets& more);
  };

  void add(const ascend::OpTimes& times);
  Sum& sum_for(std::string_view transport);

  ascend::OpTimes times_;
  std::vector<Sum> sums_;
};

}  // namespace hccl_diag::cluster
