#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backends/capture/format/ring_layout.hpp"
#include "events/activity.hpp"
#include "events/card.hpp"
#include "events/comm.hpp"
#include "events/op.hpp"
#include "events/process.hpp"

namespace hccl_diag::capture {

/// An op as the crash ring last had it: without thread, algorithm, engine and call site.
struct RingOp {
  Op op;
  Mark mark = Mark::none;          ///< The op's latest mark.
  std::optional<Outcome> outcome;  ///< Empty while it is open.
  Time changed = 0;                ///< When it ended, else when it was last marked, else its beginning.
};

struct RingComm {
  CommInfo info;  ///< The ring does not hold the communicator's members.
  CommProgress progress;
  std::vector<RingOp> ops;  ///< Up to 16 collectives and then up to 32 point-to-point calls, each oldest first.
  std::vector<StreamPosition> streams;
  std::vector<HostSpan> spans;
  std::vector<CardNote> notes;
};

/// An interpreter's stack as another process read it.
struct StackDump {
  Time taken = 0;                  ///< 0 if nobody has tried.
  std::vector<StackFrame> frames;  ///< The innermost first. Their `callers` mean nothing.
  std::string problem;             ///< Why there are no frames.
};

struct RingInterpreter {
  std::size_t page_offset = 0;
  Time ran = 0;  ///< When it last let its sampler run.
  StackDump dump;
};

/// A crash ring at one moment. Its times are on the scale of the process's segments.
struct RingSnapshot {
  ProcessInfo process;
  bool alive = false;          ///< A frozen process is alive too, but has an old `last_sign_of_life`.
  Time taken = 0;              ///< When the ring was read.
  Time last_sign_of_life = 0;  ///< A running process renews it at least every half second.
  Loss loss;
  std::optional<Exit> exit;
  std::vector<RingComm> comms;
  std::optional<RingInterpreter> interpreter;
};

/// Parses the result of `copy_ring`, or a `.ring` file of a capture. Empty if `bytes` are no ring that we know.
std::optional<RingSnapshot> parse_ring(std::string_view bytes);

/// What to write over `InterpreterPage::dump`. It leaves out the outermost frames if they do not fit.
std::string encode_dump(const StackDump& dump);

}  // namespace hccl_diag::capture
