// What one communicator was told, and what came out of the two backends. A call's serial is its place in `calls`.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace hccl_diag::bench::stress {

enum class CallKind : std::uint8_t { registration, task, kernel, report, destruction };

/// The switches during a call: `either` if it overlapped a START or a STOP.
enum class Profiling : std::uint8_t { off, on, either };

struct Call {
  CallKind kind;
  Profiling profiling;
};

struct Record {
  enum class Kind : std::uint8_t { task_span, task_info, kernel_span, op_span };

  Kind kind;
  std::uint32_t serial;

  bool operator==(const Record&) const = default;
};

struct History {
  bool in_graph = false;
  std::vector<Call> calls;
  std::vector<std::uint32_t> report_of_op;  ///< By op number less one.
  std::atomic<std::uint64_t> steps = 0;     ///< Made without the harness's lock, so they have no place in `calls`.

  std::vector<std::uint32_t> captured;  ///< Serials.
  std::uint64_t captured_steps = 0;
  std::uint64_t dropped = 0;
  bool captured_destruction = false;

  std::vector<Record> reported;
};

/// Calls carry this in place of a time, so that a record says which call it came from.
constexpr std::uint64_t label(std::uint64_t comm, std::uint32_t serial) {
  return std::uint64_t{1} << 63 | comm << 32 | serial;
}
constexpr bool is_label(std::uint64_t time) { return time >> 63 != 0; }
constexpr std::uint64_t comm_of(std::uint64_t label) { return label << 1 >> 33; }

}  // namespace hccl_diag::bench::stress
