#pragma once

#include "backends/profapi/library.hpp"
#include "backends/profapi/string_ids.hpp"
#include "backends/profapi/wire/host_payloads.hpp"
#include "events/profiler_record.hpp"

namespace hccl_diag::profapi {

/// Lays records out as HCCL does, oddities included, and hands them to libprofapi.
/// Each `send` returns whether the library took the record.
class Encoder {
 public:
  struct Origin {
    const CommInfo& comm;
    ThreadId thread;
    Aging aging;
  };

  Encoder(const Library& library, const NameTable& names) : library_(library), ids_(library, names) {}

  bool send(const Origin& origin, const TaskSpan& span);
  bool send(const Origin& origin, const TaskInfo& info);
  bool send(const Origin& origin, const LaunchSpan& span);
  bool send(const Origin& origin, const NodeInfo& info);
  bool send(const Origin& origin, const OpInfo& info);
  bool send(const Origin& origin, const CcuInfo& info);
  bool send(const Origin& origin, const Mc2Group& group);

 private:
  bool send_dpu_task(const Origin& origin, const TaskInfo& info);
  template <class Payload>
  void describe_task(Payload& payload, const CommInfo& comm, const TaskInfo& info);
  template <class Payload>
  bool send_ccu(const Origin& origin, const CcuInfo& info, Payload payload);
  template <class Payload>
  bool send_compact(const Origin& origin, Time time, const Payload& payload);
  template <class Payload>
  bool send_additional(const Origin& origin, Time time, const Payload& payload);

  Library library_;
  StringIds ids_;
  Additional<TaskPayload> task_record_;  ///< Reused: it is the commonest record, and most of it never changes.
};

}  // namespace hccl_diag::profapi
