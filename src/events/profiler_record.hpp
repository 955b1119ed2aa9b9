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

struct TaskSpan {
  Time begin = 0;
  Time end = 0;
  TaskType type = TaskType::sdma;
  bool main_stream = false;
};

struct TaskInfo {
  static constexpr std::uint32_t no_kernel = UINT32_MAX;

  Task task;
  std::uint32_t kernel_task = no_kernel;  ///< The id of the last AICPU kernel before it.
  OpKind op_kind = OpKind::unknown;
  DataType data_type = DataType::other;
};

struct CcuInfo {
  CcuDetail detail;
  Time time = 0;
  std::uint32_t stream = 0;
  std::uint32_t task = 0;
};

/// A record with what is to become of it.
struct ProfilerRecord {
  struct Routing {
    ThreadId thread = 0;      ///< Of the call that made it.
    std::uint32_t epoch = 0;  ///< Likewise.
    bool send = false;
    bool cache = false;  ///< Keep it, and replay it at every later START.
  };

  template <class Content>
  ProfilerRecord(const Routing& how, const Content& what) : routing(how), content(std::in_place_type<Content>, what) {}

  Routing routing;
  std::variant<TaskSpan, TaskInfo, LaunchSpan, NodeInfo, OpInfo, CcuInfo, Mc2Group> content;
};

}  // namespace hccl_diag
