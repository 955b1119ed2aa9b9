#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "actors/runtime/intake.hpp"
#include "actors/runtime/lane.hpp"
#include "serving_recorder/actors/log.hpp"
#include "serving_recorder/actors/shared_state.hpp"
#include "serving_recorder/config/config_file.hpp"
#include "serving_recorder/config/shared_minute.hpp"

namespace hccl_diag::serving_recorder {

/// Asks the controller to act on the shared state and the settings file at once. It is answered before any callback
/// runs, since the asker may hold a lock that the callback needs.
struct Review {
  std::shared_ptr<std::atomic<bool>> done;
};

using ControllerMessage = std::variant<Review>;

/// The actor that starts and stops recordings: by the settings file, by the job's commands, and at the limits of time
/// and steps. The job's callbacks run on its thread, so a slow one delays no event.
class Controller {
 public:
  static constexpr runtime::Duration poll_interval = std::chrono::milliseconds(100);

  Controller(SharedState& state, runtime::Intake& intake, runtime::Lane& lane, std::string config_path, Log log);

  void on(Review review);
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  void review(runtime::TimePoint now);
  void read_file();
  bool should_record() const;
  void stay_off();
  void start(runtime::TimePoint now);
  void stop();
  const Session& publish_session(std::string directory);

  SharedState& state_;
  runtime::Intake& intake_;
  runtime::Lane& lane_;
  std::string config_path_;
  Log log_;
  std::optional<ConfigFile> file_;      ///< Opened at the first review, before which nothing happens.
  std::optional<SharedMinute> minute_;  ///< Held while recording.
  runtime::TimePoint deadline_ = runtime::never;
  std::vector<Review> reviews_;
};

}  // namespace hccl_diag::serving_recorder
