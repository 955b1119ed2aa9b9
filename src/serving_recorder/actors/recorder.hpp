#pragma once

#include <memory>
#include <string>

#include "serving_recorder/actors/shared_state.hpp"
#include "serving_recorder/service_db/service_database.hpp"
#include "support/environment.hpp"

namespace hccl_diag::serving_recorder {

/// The serving profiler's own instance of the actor runtime. Any thread may call it, and none touches the disk.
///
///   callers --> lane --> collector --> writer --> ms_service_<host>-<pid>.db     thread "serving-writer"
///                ^ open, close
///   settings file --> controller --> the job's callbacks                         thread "serving-control"
///
/// Its threads run for as long as the process does, so it is never destroyed.
class Recorder {
 public:
  /// Throws if no thread can be started.
  Recorder(SharedState& state, std::string config_path, const Environment& environment);
  ~Recorder() = delete;

  /// Outside a recording this does nothing. A row that does not fit the lane is counted as lost.
  void post(const service_db::Row& row);

  /// Returns once the controller has acted on the shared state and the settings file as they are now, or after 2 s.
  void review();

  /// Wakes the controller and the writer, so that they see changes to the shared state.
  void wake();

  /// Returns once all that was posted is in the file, or after 2 s without progress.
  void flush();

  /// For the exit of the process: completes the file without calling the job back.
  void finish();

 private:
  struct Pipeline;

  SharedState& state_;
  Pipeline& pipeline_;
};

}  // namespace hccl_diag::serving_recorder
