// The messages that API calls post to their communicator's lane.
#pragma once

#include <cstdint>

#include "actors/runtime/message_set.hpp"
#include "events/activity.hpp"
#include "events/card.hpp"
#include "events/op.hpp"
#include "events/profiler_record.hpp"
#include "events/switches.hpp"
#include "events/task.hpp"

namespace hccl_diag::actors {

/// What msprof needs to know of the op that was registered last.
struct RegisteredOp {
  OpId id;  ///< The id is empty until the first op has begun.
  std::uint64_t count = 0;
  OpKind kind = OpKind::unknown;
  OpMode mode = OpMode::eager;
  Engine engine = Engine::none;
  DataType data_type = DataType::other;

  static RegisteredOp of(const Op& op) { return {op.id, op.count, op.kind, op.mode, op.engine, op.data_type}; }

  bool is_part_of_graph() const { return id && (mode == OpMode::graph || mode == OpMode::stream_capture); }
  bool is_host_call() const { return mode == OpMode::eager || mode == OpMode::stream_capture; }
};

/// The caller's stamp. It holds for the calls that follow, and is posted again only when it would differ, which leaves
/// a task room to fit one slot. After a lost Register it is posted too, so no task is credited to the wrong op.
struct Stamp {
  Switches switches;
  OpId op;  ///< The op that tasks belong to.
  RegisteredOp registered;
  ThreadId thread = 0;
  std::uint8_t stream = 0;  ///< The stream of the ops that begin from now on.
};

/// An Op, less what the stamp has. It becomes the stamp's op.
struct [[gnu::packed]] OpBegun {
  std::uint64_t token;
  Time begin;
  std::uint64_t count;
  std::uint64_t bytes;
  std::uint64_t call_site;
  Rank peer_or_root;
  std::int32_t tag;
  std::uint32_t pair_number;
  NameId algorithm;
  OpKind kind;
  OpMode mode;
  Engine engine;
  DataType data_type;
  ReduceOp reduce;
  bool registered;  ///< It came through Register, and becomes msprof's current op too.
  bool blocking : 1;
  bool launch_only : 1;
  bool on_card : 1;

  static OpBegun of(const Op& op, bool registered) {
    return {op.id.token,  op.begin,       op.count,
            op.bytes,     op.call_site,   op.id.is_point_to_point() ? op.peer : op.root,
            op.tag,       op.pair_number, op.algorithm,
            op.kind,      op.mode,        op.engine,
            op.data_type, op.reduce,      registered,
            op.blocking,  op.launch_only, op.on_card};
  }

  Op op(const Stamp& stamp) const {
    const OpId id{token};
    const Rank rank = peer_or_root;
    return {id,
            begin,
            count,
            bytes,
            call_site,
            id.is_point_to_point() ? no_rank : rank,
            id.is_point_to_point() ? rank : no_rank,
            tag,
            pair_number,
            stamp.thread,
            algorithm,
            kind,
            mode,
            engine,
            data_type,
            reduce,
            blocking,
            launch_only,
            on_card,
            stamp.stream};
  }
};

/// The task belongs to the stamp's op.
using TaskAdded = PackedTask;

/// Its payload is one CcuDetail of the task before it.
struct CcuDetailAdded {};

struct KernelLaunched {
  Time begin = 0;
  Time end = 0;
  NameId name = NameId::none;
  std::uint32_t stream = 0;
  std::uint32_t task = 0;
  TaskType type = TaskType::aicpu_kernel;  ///< The type is `aicpu_kernel` or `aiv`.
  bool has_ids = false;                    ///< A kernel without ids is not reported as a task.
};

/// ReportOp: the pending tasks, and then the registered op.
struct OpReported {
  Time begin = 0;
  Time end = 0;
};

/// One part of a drop-in call, asked for by itself.
struct PartReported {
  enum class Part : std::uint8_t { tasks = 1, op = 2, kernel = 3, reset = 4 };

  Time begin = 0;
  Time end = 0;
  NameId name = NameId::none;
  ThreadId thread = 0;
  Part part = Part::tasks;
  bool cached = false;
  bool host_call = false;
};

/// The communicator's last call.
struct Destroyed {
  Time time = 0;
};

/// The commonest come first.
using Calls =
    runtime::MessageSet<TaskAdded, OpBegun, OpEnd, OpMark, KernelLaunched, OpReported, Stamp, CcuDetailAdded, CardTime,
                        HostSpan, OpDetail, Step, Mc2Group, PartReported, Destroyed, CardNote, Activity>;

}  // namespace hccl_diag::actors
