#include <fmt/format.h>

#include <ctime>

#include "export/msprof/msprof_records.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/output_file.hpp"
#include "support/hash.hpp"

// msprof reads each JSON file as one line, and wants most numbers in quotes.

namespace hccl_diag::collectives {
namespace {

/// The 910B's record formats, which older releases of msprof read too.
constexpr const char* platform = "5";
/// From this driver version on, msprof exports the whole run instead of one iteration.
constexpr int whole_run_driver = 467473;

std::string info_json(std::uint32_t device, const RankRecord& rank) {
  StringSink out;
  JsonWriter json(out);
  json.begin_object().member("version", "1.0").member("platform_version", platform);
  json.member("drvVersion", whole_run_driver).member("pid", std::to_string(rank.pid));
  json.member("hostname", rank.host).member("hostUid", ascend::host_uid_of(rank.host));
  json.member("rank_id", rank.rank).member("devices", std::to_string(device)).member("memoryTotal", 0);
  json.key("netCard").raw("[]").key("CPU").raw(R"([{"Frequency":"1000.000000"}])");
  json.key("DeviceInfo")
      .raw(device == msprof_host ? "[]"
                                 : R"([{"hwts_frequency":"1000","aic_frequency":"1800","aiv_frequency":"1800",)"
                                   R"("ai_core_num":20,"aiv_num":40}])");
  json.end_object();
  return out.take();
}

std::string sample_json(std::uint32_t device) {
  constexpr const char* no_core_counters =
      R"(,"ai_core_profiling":"off","ai_core_metrics":"","ai_core_profiling_events":"","aicore_sampling_interval":10,)"
      R"("aiv_profiling":"off","aiv_metrics":"","aiv_profiling_events":"","aiv_profiling_mode":"task-based",)"
      R"("aiv_sampling_interval":10)";
  return fmt::format(
      R"({{"devices":"{}","profLevel":"l1","llc_profiling":"","ai_core_profiling_mode":"task-based"{}}})", device,
      device == msprof_host ? "" : no_core_counters);
}

std::string moment_json(std::string_view which, Time time, const MsprofClock& clock) {
  return fmt::format(R"({{"collectionTime{}":"{}","clockMonotonicRaw":"{}"}})", which, time / 1000, clock.ticks(time));
}

}  // namespace

std::string msprof_directory_name(const RankRecord& rank, Time job_begin) {
  const auto seconds = static_cast<std::time_t>(job_begin / second);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  char date[32];
  std::strftime(date, sizeof date, "%Y%m%d%H%M%S", &utc);
  std::string letters;
  for (std::uint64_t hash = hash_bytes(rank.host); letters.size() < 8; hash /= 18) {
    letters += static_cast<char>('A' + hash % 18);
  }
  return fmt::format("PROF_{:06}_{}{:03}_{:08}{}", rank.rank + 1, date, job_begin % second / millisecond, rank.pid,
                     letters);
}

void write_msprof_metadata(const std::filesystem::path& folder, std::uint32_t device, const RankRecord& rank,
                           const MsprofClock& clock) {
  const bool is_host = device == msprof_host;
  const std::string suffix = is_host ? "" : fmt::format(".{}", device);
  const std::string counters =
      fmt::format("clock_monotonic_raw: {0}\ncntvct: {0}\ncntvct_diff: 0\n", clock.ticks(clock.start()));

  write_output_file(folder / ("info.json" + suffix), info_json(device, rank));
  write_output_file(folder / "sample.json", sample_json(device));
  write_output_file(folder / ("start_info" + suffix), moment_json("Begin", clock.start(), clock));
  write_output_file(folder / ("end_info" + suffix), moment_json("End", clock.end(), clock));
  write_output_file(folder / ("host_start.log" + suffix),
                    (is_host ? "[Host]\n" : fmt::format("[Device{}]\n", device)) + counters);
  if (!is_host) write_output_file(folder / ("dev_start.log" + suffix), counters);
}

}  // namespace hccl_diag::collectives
