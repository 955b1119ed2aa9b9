#include <cstring>

#include "analysis/hang/hang_output.hpp"
#include "analysis/report/report.hpp"
#include "analysis/slow/task_transfers.hpp"
#include "analysis/summary/summary_output.hpp"
#include "backends/capture/format/chunk.hpp"
#include "export/trace/timeline.hpp"
#include "formats/flight_recorder/dump_job.hpp"
#include "formats/load.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/fuzz/targets/input.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;

void analyse_directory(const std::filesystem::path& directory) {
  const auto source = open_job({&directory, 1}, Depth::tasks, ignore_warning);
  Job job = load_job(*source, {.depth = Depth::tasks, .with_compute = true});
  add_task_transfers(job, *source, {});
  summary_text(summarise(job), job);
  report_html(conclude(gather_report_evidence(job), job), job);
  StringSink trace;
  write_timeline(trace, job, align_clocks(job));

  if (job.format == Format::ascend_profile) return;
  const Job newest = load_job(*source, {.depth = Depth::newest});
  hang_text(hang::diagnose(newest), newest);
}

template <class T>
T field_at(std::string_view header, std::size_t offset) {
  T value;
  std::memcpy(&value, header.data() + offset, sizeof value);
  return value;
}

std::string with_right_checksums(std::string_view bytes) {
  const auto take = [&](std::size_t size) {
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  std::string segment;
  for (std::string framed; bytes.size() >= capture::chunk_header_size; segment += framed) {
    const std::string_view header = take(capture::chunk_header_size);
    capture::frame_chunk({.anchor = field_at<Anchor>(header, 24),
                          .definitions = take(field_at<std::uint32_t>(header, 16)),
                          .events = take(field_at<std::uint32_t>(header, 20))},
                         framed);
  }
  return segment;
}

}  // namespace

bool fuzz_dump(std::string_view bytes) {
  return is_accepted([&] {
    const SourcedDump dump{"fuzzed", parse_dump(std::string(bytes), "fuzzed")};
    const Job job = job_of_dumps({{0, dump}, {1, dump}}, {});
    hang_text(hang::diagnose(job), job);
  });
}

bool fuzz_job(std::string_view bytes) {
  const TempDir directory;
  int process = 0;
  for (const std::string_view part : parts_of(bytes, 4)) {
    if (part.empty()) continue;
    write_file(directory / fmt::format("rank{0}-host-{0}-{0:016x}.000000.capture", process++),
               with_right_checksums(part));
  }
  return is_accepted([&] { analyse_directory(directory.path()); });
}

bool fuzz_trace(std::string_view bytes) {
  const TempDir directory;
  write_parts(bytes, directory.path(), {"a.pt.trace.json", "b.pt.trace.json", "c.pt.trace.json"});
  return is_accepted([&] { analyse_directory(directory.path()); });
}

bool fuzz_logs(std::string_view bytes) {
  const TempDir directory;
  write_parts(bytes, directory.path(),
              {"a/run/plog/plog-4000_1.log", "a/debug/plog/plog-4000_1.log", "b/run/plog/plog-4001_1.log",
               "b/debug/plog/plog-4001_1.log", "console", "torch_hccl_status-2_master_2_4_4002_1772373600000.log"});
  return is_accepted([&] {
    const Job job = load_job({&directory.path(), 1}, {.depth = Depth::newest}, ignore_warning);
    hang_text(hang::diagnose(job), job);
  });
}

bool fuzz_profile(std::string_view bytes) {
  const TempDir directory;
  for (const int rank : {0, 1}) {
    const std::filesystem::path folder = directory / fmt::format("host_{}_20260101000000000_ascend_pt", rank);
    write_file(folder / fmt::format("profiler_info_{}.json", rank), "{}");
    write_parts(bytes, folder,
                {"ASCEND_PROFILER_OUTPUT/communication.json", "ASCEND_PROFILER_OUTPUT/communication_matrix.json",
                 "ASCEND_PROFILER_OUTPUT/step_trace_time.csv", "ASCEND_PROFILER_OUTPUT/trace_view.json",
                 "profiler_metadata.json"});
  }
  return is_accepted([&] { analyse_directory(directory.path()); });
}

}  // namespace hccl_diag::test
