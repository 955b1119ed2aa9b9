#include "serving/parse.hpp"

#include <fmt/format.h>

#include "io/error.hpp"
#include "serving/present/report.hpp"
#include "serving/read/load.hpp"
#include "serving/results.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::size_t most_listed_results = 16;

Inputs find_some_inputs(const ParseOptions& options, const InputWarnings& warnings, const ParseLog& log) {
  Inputs inputs = find_inputs(options.input, warnings);
  if (inputs.empty()) {
    fail(
        "{}: has no serving profile; looked at every depth for ms_service_*.db, ascend_service_profiler_*.db, PROF_* "
        "directories and *_ascend_pt/trace_view.json",
        options.input.string());
  }
  for (const auto* files : {&inputs.service_files, &inputs.operator_files, &inputs.torch_traces}) {
    for (const std::filesystem::path& file : *files) log.debug("found " + file.string());
  }
  for (const ProfDirectory& directory : inputs.prof_directories) log.debug("found " + directory.path.string());
  return inputs;
}

bool has_exported_data(const Inputs& inputs) {
  return !inputs.torch_traces.empty() || std::ranges::any_of(inputs.prof_directories, [](const ProfDirectory& each) {
    return !each.traces.empty() || !each.operator_tables.empty();
  });
}

std::vector<CapturedRank> capture_of_same_run(const std::filesystem::path& input, const CaptureReader& read_capture,
                                              const Recording& recording, const InputWarnings& warnings) {
  std::vector<CapturedRank> capture;
  try {
    capture = read_capture(input, warnings.warn);
  } catch (const Error& error) {
    warnings.skipped(error.what());
  }
  if (capture.empty() || recording.events.empty()) return capture;
  cut_to_recording(capture, recording);
  if (capture.empty()) warnings.warn("the capture has no collective in the time of the recording, so it is left out");
  return capture;
}

std::string written_line(const std::filesystem::path& directory, const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : std::span(names).first(std::min(names.size(), most_listed_results))) {
    list += (list.empty() ? "" : ", ") + name;
  }
  if (names.size() > most_listed_results) list += fmt::format(" and {} more", names.size() - most_listed_results);
  return printable(fmt::format("Wrote to {}: {}\n", directory.string(), names.empty() ? "nothing" : list));
}

}  // namespace

bool parse_recordings(const ParseOptions& options, const CaptureReader& read_capture, const ParseLog& log) {
  std::vector<std::string> skipped;
  const InputWarnings warnings{.warn = log.warning, .skipped = [&](std::string_view problem) {
                                 skipped.emplace_back(problem);
                                 log.error(fmt::format("{}; skipped it", problem));
                               }};
  const Inputs inputs = find_some_inputs(options, warnings, log);
  const Recording recording = load_recording(inputs, warnings);
  const std::vector<OperatorFile> operator_files =
      options.spans ? std::vector<OperatorFile>{} : load_operator_files(inputs, warnings);
  if (recording.events.empty() && operator_files.empty() && !has_exported_data(inputs)) {
    if (recording.sources.empty()) fail("{}: has nothing that could be read", options.input.string());
    log.warning(options.input.string() + ": the recording has no events");
  }

  const std::vector<CapturedRank> capture = capture_of_same_run(options.input, read_capture, recording, warnings);
  const Analysis analysis(recording, capture);
  if (!capture.empty() && !analysis.communication.is_known()) {
    log.warning(
        "no process of the capture has the host and pid of a recorded one, so forward passes get no communication "
        "time");
  }
  const Summary summary = summarize(analysis, options.spans.value_or(std::vector<std::string>{}));
  const std::vector<std::string> written =
      options.spans ? write_span_results(recording, options, warnings)
                    : write_results({inputs, operator_files, capture, analysis, summary, skipped}, options, warnings);

  StandardOutput out;
  if (options.print_json) {
    write_summary_json(analysis, summary, out);
  } else {
    write_summary_text(analysis, summary, out);
    out.write(written_line(options.output, written));
  }
  return skipped.empty();
}

}  // namespace hccl_diag::serving
