#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::cluster {

/// msprof-analyze's text files and its database differ in small ways.
enum class Form { text, database };

using Ranks = std::vector<std::int32_t>;  ///< Ascending.

/// "(0, 1)" and "(2,)" as text, "(0,1)" and "(2)" in a database.
std::string tuple_text(const Ranks& ranks, Form form);

/// A communicator's collectives and its point-to-point ops count as two groups.
struct GroupKey {
  bool p2p = false;
  std::string_view id;

  /// An op that names no communicator is a group of its own.
  static GroupKey of(const ascend::OpKey& op) { return {op.p2p, op.group.empty() ? op.name : op.group}; }
  std::string_view type() const { return p2p ? "p2p" : "collective"; }
  bool operator<(const GroupKey& other) const { return p2p != other.p2p ? other.p2p : id < other.id; }
};

struct GroupRow {
  GroupKey key;
  Ranks members;  ///< As the framework lists them, or else the ranks that mention the group.
  std::string_view label;
  std::string_view role;
};

class Groups {
 public:
  /// Profiles must come in the order of their ranks.
  void add(const ascend::Profile& profile);

  /// The ranks that mention each group.
  const std::map<GroupKey, Ranks>& mentioned_by() const { return mentioned_by_; }

  /// The database form knows only the process groups that the profilers' databases list.
  std::vector<GroupRow> rows(Form form) const;

  /// The members that the profilers' databases list for a group, if any.
  Ranks members_in_databases(std::string_view id) const;

 private:
  void mention(const ascend::OpKey& op, std::int32_t rank);

  ascend::TextPool text_;
  std::map<GroupKey, Ranks> mentioned_by_;
  std::map<std::string, ascend::ParallelGroup, std::less<>> parallel_groups_;  ///< By id.
};

/// The ranks of each pipeline stage: those joined by collectives that span no pipeline. A pipeline is the ranks joined
/// by point-to-point groups whose role starts with "pp". Empty without one.
std::vector<Ranks> pipeline_stages(const std::vector<GroupRow>& groups);

}  // namespace hccl_diag::cluster
