// What the fuzzers call. Each reads the bytes as its kind of input and works on the result as the tool would. It
// returns false if they were refused with an `Error`. Any other exception, a crash or a sanitizer's report is a fault
// of ours.
//
// An input of several files has a line with only a form feed between them.
#pragma once

#include <string_view>

namespace hccl_diag::test {

/// The flight-recorder dump of ranks 0 and 1.
bool fuzz_dump(std::string_view bytes);

/// Capture segments, whose checksums are put right first so that the analyses see the changed values.
bool fuzz_job(std::string_view bytes);

/// An Ascend profile's communication.json, communication_matrix.json, step_trace_time.csv, trace_view.json and
/// profiler_metadata.json.
bool fuzz_profile(std::string_view bytes);

/// The traces of PyTorch's profiler for up to three ranks.
bool fuzz_trace(std::string_view bytes);

/// The run and debug plogs of two processes, console output, and a status file.
bool fuzz_logs(std::string_view bytes);

/// An HPCVIEW file, then the run.pxml and structure.psxml that it may name.
bool fuzz_metrics(std::string_view bytes);

/// A cost table, then a PipeUtilization.csv.
bool fuzz_costs(std::string_view bytes);

/// Serving events, one to a line: start, end, pid, name, domain and attributes, between tabs.
bool fuzz_serving(std::string_view bytes);

/// The serving recorder's settings, then the values of --counters, --since, --last and --ranks, then a control file.
bool fuzz_settings(std::string_view bytes);

}  // namespace hccl_diag::test
