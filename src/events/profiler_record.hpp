// What msprof is told, one value per record, still free of its layouts and string ids.
#pragma once

#include <cstdint>
#include <utility>
#include <variant>

#include "events/op.hpp"
#include "events/task.hpp"

namespace hccl_diag {

/// What was launched: a kernel, known by its name, or an op, known by its kind.
struct Launched {
  NameId kernel = NameId::none;
  bool is_kernel = false;
  OpKind kind = OpKind::unknown;
  Engine engine = Engine::none;
};

struct LaunchSpan {
  enum class Layer : std::uint8_t { acl, node, hccl };

  Time begin = 0;
  Time end = 0;
  Launched what;
  Layer layer = Layer::node;
};

struct NodeInfo {
  Time time = 0;
  Launched what;
};

struct OpInfo {
  Time time = 0;
  std::uint64_t count = 0;
  DataType data_type = DataType::other;
};

/// A Task without its op and name, which msprof is not told. It is packed so that it fits one slot of a lane, and
/// has no default values, which would be written there only to be overwritten.
struct [[gnu::packed]] PackedTask {
  static constexpr std::uint8_t on_main_stream = 1;

  Time begin;
  Time end;
  std::uint64_t source;
  std::uint64_t destination;
  std::uint64_t bytes;
  std::uint64_t notify;
  std::uint32_t stream;
  std::uint32_t id;
  TaskType type;
  Link link;
  std::uint8_t flags;  ///< Bits other than `on_main_stream` mean nothing.
  Rank peer;

  bool main_stream() const { return (flags & on_main_stream) != 0; }

  Task task(OpId op, NameId name = NameId::none) const {
    return {op, begin, end, source, destination, bytes, notify, stream, id, peer, name, type, link, main_stream()};
  }
};

struct TaskSpan {
  Time begin = 0;
  Time end = 0;
  TaskType type = TaskType::sdma;
  bool main_stream = false;

  static TaskSpan of(const PackedTask& task) { return {task.begin, task.end, task.type, task.main_stream()}; }
};

/// What a task's record tells of the calls before the task.
struct TaskContext {
  static constexpr std::uint32_t no_kernel = UINT32_MAX;

  std::uint32_t kernel_task = no_kernel;  ///< The id of the last AICPU kernel.
  OpKind op_kind = OpKind::unknown;
  DataType data_type = DataType::other;
};

struct TaskInfo {
  PackedTask task{};
  TaskContext context;
};

struct CcuInfo {
  CcuDetail detail;
  Time time = 0;
  std::uint32_t stream = 0;
  std::uint32_t task = 0;
};

/// A record that is kept, to be sent again at every later START.
struct ProfilerRecord {
  template <class Content>
  ProfilerRecord(ThreadId caller, const Content& what) : thread(caller), content(std::in_place_type<Content>, what) {}

  ThreadId thread;  ///< The thread whose call made it.
  std::variant<TaskSpan, TaskInfo, LaunchSpan, NodeInfo, OpInfo, CcuInfo, Mc2Group> content;
};

}  // namespace hccl_diag
