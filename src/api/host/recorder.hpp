#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "actors/pipeline.hpp"
#include "api/host/setup/settings.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "backends/profapi/gate.hpp"
#include "backends/profapi/wire/envelopes.hpp"

namespace hccl_diag::api {

/// The pipeline and its backends, each started when the first communicator needs it. Whatever cannot be started gets
/// one warning, and the job goes on without it.
class Recorder {
 public:
  // These need the library's lock.

  /// Reads the settings, fixes the clock, and starts the capture if one is asked for. Does nothing the second time.
  void start();

  /// Attaches libprofapi, which will then call `callback`. Returns whether it is attached.
  bool connect_profiler(profapi::CommandCallback* callback);

  const ProcessInfo& process() const { return process_; }
  bool is_capturing() const { return capturing_; }
  capture::CrashRing* ring() const { return ring_.get(); }

  // Any thread may call the rest.

  /// Null while there is no backend.
  actors::Pipeline* pipeline() const { return pipeline_; }
  LossCounters& loss() const { return *loss_; }

  bool flush() const;
  void on_profiler_command(const profapi::Command& command);
  void finish(int exit_status);

 private:
  actors::Pipeline* start_pipeline();
  void start_capture();

  std::optional<Settings> settings_;
  ProcessInfo process_;
  std::unique_ptr<capture::CrashRing> ring_;
  LossCounters own_loss_;
  std::atomic<LossCounters*> loss_ = &own_loss_;
  std::atomic<actors::Pipeline*> pipeline_ = nullptr;
  bool pipeline_failed_ = false;
  bool capturing_ = false;
  std::optional<bool> profiler_connected_;
  profapi::Gate gate_;

  /// Keeps START, STOP and the exit from overlapping. The profiler may call from any thread, also while the library's
  /// lock is held. A signal handler may call `exit` on a thread that holds this one.
  std::recursive_mutex requests_;
};

}  // namespace hccl_diag::api
