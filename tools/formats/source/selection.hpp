#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "job/period.hpp"

namespace hccl_diag::collectives {

/// "90s", "1.5m", "2h30m", "250ms", or a bare number of seconds, in nanoseconds. Throws `Error` for anything else.
Time parse_duration(std::string_view text);

/// A moment as a user gives it. It may need the job's own period to mean something.
class Moment {
 public:
  /// "2026-03-01 14:00[:05]" or "14:00[:05]", in local time unless "Z" or an offset follows; "@SECONDS" since 1970;
  /// "[+]90s" after the job's start; "-5m" before its end. Throws `Error` for anything else.
  static Moment parse(std::string_view text);
  static Moment at(Time time) { return {Base::epoch, time}; }

  /// A time of day is its last occurrence up to the job's end, or else the one that is nearest to the job.
  Time resolve(const Period& job) const;

 private:
  enum class Base : std::uint8_t { epoch, job_start, job_end, midnight };

  Moment(Base base, Time distance, std::optional<std::int64_t> utc_offset = {})
      : base_(base), distance_(distance), utc_offset_(utc_offset) {}

  Base base_;
  Time distance_;
  std::optional<std::int64_t> utc_offset_;  ///< In seconds, for a time of day that is not local.
};

/// Some global ranks. The default holds all.
class RankSet {
 public:
  /// "0-3,7". Throws `Error` for anything else.
  static RankSet parse(std::string_view text);

  bool is_all() const { return ranges_.empty(); }
  bool contains(Rank rank) const;

 private:
  std::vector<std::pair<Rank, Rank>> ranges_;
};

/// How much of each rank an analysis needs.
enum class Depth : std::uint8_t {
  newest,  ///< Only each rank's last calls in every communicator, which is all that `hang` needs.
  calls,
  tasks,
};

/// The part of the input to read.
struct Selection {
  std::optional<std::uint32_t> attempt;  ///< An `Attempt::number`. The default is the latest.
  std::optional<Moment> since;
  std::optional<Moment> until;
  std::optional<Time> last;  ///< Read this much time, up to `until` or the job's end.
  RankSet ranks;
  Depth depth = Depth::calls;
  bool with_compute = false;  ///< Also read kernels, copies and the host's ranges, which far outnumber the calls.

  std::optional<std::size_t> window_index;  ///< Read only this one of the source's windows.
  std::size_t workers = 1;  ///< The processes that share those windows, and so raise the limit on the input.

  bool has_window() const { return since || until || last; }
  /// Throws `Error` if it ends before it begins.
  Period window(const Period& job) const;
};

}  // namespace hccl_diag::collectives
