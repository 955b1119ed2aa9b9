#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "actors/pipeline.hpp"
#include "actors/runtime/lifecycle_thread.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "backends/profapi/gate.hpp"
#include "backends/profapi/wire/envelopes.hpp"
#include "host/setup/settings.hpp"

namespace hccl_diag::actors {
class DiskThread;
}

namespace hccl_diag::api {

/// The pipeline and its backends, each started when the first communicator needs it. Whatever cannot be started gets
/// one warning, and the job goes on without it.
class Recorder {
 public:
  // The caller of these holds the library's lock.

  /// Reads the settings, fixes the clock, and starts the capture if one is asked for. Does nothing the second time.
  void start();

  /// Attaches libprofapi, which will then call `callback`. Returns whether it is attached.
  bool connect_profiler(profapi::CommandCallback* callback);

  const ProcessInfo& process() const { return process_; }
  bool is_capturing() const { return capturing_; }
  capture::CrashRing* ring() const { return ring_.get(); }

  // Any thread may call the rest.

  /// Returns null while there is no backend.
  actors::Pipeline* pipeline() const { return pipeline_; }
  LossCounters& loss() const { return *loss_; }

  void add_cost(std::uint64_t call_ns, std::uint64_t thread_ns) {
    call_ns_.fetch_add(call_ns, std::memory_order_relaxed);
    if (thread_ns != 0) adapter_thread_ns_ += thread_ns;
  }

  bool flush() const;
  /// Also returns false if the capture's disk has stalled, and the events wait in memory.
  bool flush_to_disk() const;
  void on_profiler_command(const profapi::Command& command);

  /// The exit handler calls the first and the library's finaliser the second, in either order. The capture ends at the
  /// later call, so that it includes what the job's own handlers and destructors do. If we use libprofapi or its clock,
  /// it ends in `on_exit`, since their destructors run next. Neither allocates on the caller's thread.
  void on_exit(int status);
  void on_finaliser();

  /// Takes their place where the process is about to call `_exit`.
  void before_immediate_exit(int status);

 private:
  actors::Pipeline* start_pipeline();
  void start_capture();
  std::unique_ptr<Backend> start_disk_thread(actors::Pipeline& pipeline);
  void attach(std::unique_ptr<Backend> backend);
  OwnCost cost() const;
  void finish();
  void end_pipeline();

  std::optional<Settings> settings_;
  ProcessInfo process_;
  std::unique_ptr<capture::CrashRing> ring_;
  LossCounters own_loss_;
  std::atomic<LossCounters*> loss_ = &own_loss_;
  std::atomic<actors::Pipeline*> pipeline_ = nullptr;
  actors::DiskThread* disk_ = nullptr;  ///< It is set before `pipeline_`, and the reporter owns it.
  bool pipeline_failed_ = false;
  bool capturing_ = false;
  std::optional<bool> profiler_connected_;
  profapi::Gate gate_;
  /// Makes all requests to the pipeline except flushes, since they must not overlap. It exists if `pipeline_` does.
  std::optional<runtime::LifecycleThread> lifecycle_thread_;
  std::atomic<std::uint32_t> last_epoch_ = 0;  ///< The epoch that the pipeline has once all STARTs so far have run.
  std::atomic<bool> depends_on_profiler_ = false;
  std::atomic<std::uint64_t> call_ns_ = 0;
  std::atomic<std::uint64_t> adapter_thread_ns_ = 0;
  std::atomic<int> exit_status_ = 0;
  std::atomic<int> exit_stages_left_ = 2;
};

}  // namespace hccl_diag::api
