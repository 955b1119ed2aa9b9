#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/hang/diagnosis.hpp"
#include "job/reports.hpp"

namespace hccl_diag::collectives::hang {

using Processes = std::vector<ProcessIndex>;
using ReportList = std::vector<const Report*>;

/// What one of the rules in causes.hpp makes of the reports.
struct Cause {
  Verdict verdict = Verdict::hang;
  Condition condition = Condition::never_entered;  ///< What is wrong with the culprits.
  Processes culprits;
  Processes suspects;
  std::string sentence;    ///< The verdict as a sentence, without its full stop.
  ReportList evidence;     ///< The most telling report comes first.
  bool is_stated = false;  ///< A report says so. Otherwise it follows from who is silent.
  std::optional<Mismatch> mismatch;
  Processes cycle;
};

/// Looks reports up by process. They must outlive it.
class ReportIndex {
 public:
  explicit ReportIndex(const Reports& reports);

  const Reports& all() const { return reports_; }
  const ReportedProcess& process(ProcessIndex index) const { return reports_.processes[index]; }
  const ReportList& by(ProcessIndex index) const { return by_[index]; }
  /// These return null if the process has no such report.
  const Report* first_of(ProcessIndex index, Report::Kind kind) const;
  const Report* first_timeout_of(ProcessIndex index) const;

  bool has_timeouts() const { return has_timeouts_; }
  /// When the first process gave up, and when the first began to wait. 0 if unknown.
  Time first_timeout() const { return first_timeout_; }
  Time first_wait() const { return first_wait_; }
  /// Whether the job went on after `time`, so that what happened then did not stop it.
  bool is_past(Time time) const;

  /// "rank 9 (host 10.0.0.2, card 1, pid 114652)" or "ranks 8-15".
  std::string name_of(const Processes& processes) const;
  /// "AllReduce #90 in group_name_0".
  std::string name_of(const ReportedOp& op) const;
  /// Returns the global ranks of those processes that have one.
  std::vector<Rank> ranks_of(const Processes& processes) const;

 private:
  const Reports& reports_;
  std::vector<ReportList> by_;
  bool has_timeouts_ = false;
  Time first_timeout_ = 0;
  Time first_wait_ = 0;
  Time last_progress_ = 0;
};

/// The clocks of a job's hosts, and the moments at which they notice one event, differ by less than this.
inline constexpr Time notice_within = 60 * second;

}  // namespace hccl_diag::collectives::hang
