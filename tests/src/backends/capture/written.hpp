#pragma once

#include <memory>
#include <vector>

#include "backends/capture/writer/capture_writer.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::test {

/// A process whose clock ticks in nanoseconds from 0, so that times read back as they were written.
struct Recording {
  capture::CaptureWriter::Options options(std::uint64_t max_bytes = capture::default_max_bytes) {
    return {.directory = directory / "job",
            .max_bytes = max_bytes,
            .process = process,
            .now =
                [this] {
                  return Anchor{now, now, now};
                },
            .dictionaries = {.name = [](NameId) { return "ring"; },
                             .call_site =
                                 [](std::uint64_t address) {
                                   return capture::CallSite{"/bin/app", "ab12", address / 2};
                                 },
                             .stack = [](StackId) { return nullptr; }},
            .warn = [this](std::string_view warning) { warnings.emplace_back(warning); }};
  }

  TempDir directory;
  ProcessInfo process{.id = 0xfeed,
                      .pid = 42,
                      .host = "node7",
                      .program = "train",
                      .rank = 3,
                      .world_size = 8,
                      .run = "run-1",
                      .attempt = 2,
                      .recording = "r"};
  std::shared_ptr<const CommInfo> comm = std::make_shared<const CommInfo>(
      CommInfo{.id = 1, .name = "world", .rank = 1, .size = 3, .global_rank = 3, .device = 64, .members = {7, 3, 0}});
  Time now = 1000;
  LossCounters loss;
  std::vector<std::string> warnings;
};

inline Op numbered_op(std::uint64_t number) {
  return {.id = OpId::collective(number),
          .begin = 1000 * number,
          .count = number % 7,
          .call_site = 0x4000,
          .algorithm = NameId{5},
          .kind = OpKind::all_reduce};
}

inline void write_ops(capture::CaptureWriter& writer, std::uint64_t first, std::uint64_t last) {
  std::vector<Event> ops;
  for (std::uint64_t number = first; number <= last; ++number) ops.emplace_back(numbered_op(number));
  writer.write(1, ops);
}

}  // namespace hccl_diag::test
