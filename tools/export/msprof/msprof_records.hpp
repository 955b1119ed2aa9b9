// The files of a PROF_* directory: the small ones that describe it, and the streams of records.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "export/msprof/msprof_plan.hpp"
#include "job/job.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// The clock of a PROF directory. Host and device both count nanoseconds from shortly before the first record, because
/// msprof calculates in doubles, which cannot hold nanoseconds since 1970.
class MsprofClock {
 public:
  /// `period` holds every record, and is not empty.
  explicit MsprofClock(const Period& period)
      : start_(period.begin - std::min(period.begin, period.begin % 1000 + margin)),
        end_(period.end - period.end % 1000 + margin) {}

  std::uint64_t ticks(Time time) const { return time - start_ + first_tick; }

  /// Whole microseconds.
  Time start() const { return start_; }
  Time end() const { return end_; }

 private:
  static constexpr Time margin = millisecond;
  static constexpr std::uint64_t first_tick = 1000 * second;

  Time start_;
  Time end_;
};

/// The device id under which msprof files the host.
inline constexpr std::uint32_t msprof_host = 64;

/// Returns a name such as "PROF_000001_...", which is the same each time that rank of that capture is exported.
std::string msprof_directory_name(const RankRecord& rank, Time job_begin);

/// Writes the small files that describe `host/` or one `device_N/`.
void write_msprof_metadata(const std::filesystem::path& folder, std::uint32_t device, const RankRecord& rank,
                           const MsprofClock& clock);

/// Writes the `data/` folders of one rank's PROF directory. Returns the devices that got one.
std::vector<std::uint32_t> write_msprof_records(const std::filesystem::path& directory, const Job& job,
                                                const RankRecord& rank, const MsprofPlan& plan,
                                                const MsprofClock& clock);

}  // namespace hccl_diag::collectives
