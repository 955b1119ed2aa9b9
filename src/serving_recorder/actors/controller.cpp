#include "serving_recorder/actors/controller.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "actors/runtime/faults.hpp"
#include "serving_recorder/actors/fork_guard.hpp"
#include "support/text.hpp"

namespace hccl_diag::serving_recorder {
namespace {

namespace fs = std::filesystem;

/// Creates what is missing of `directory`, closed to others: ms_service_profiler.parse refuses anything more open.
std::error_code create_private_directories(const fs::path& directory) {
  fs::path made;
  for (const fs::path& part : directory) {
    made /= part;
    std::error_code ignored;
    if (!fs::is_directory(made, ignored) && ::mkdir(made.c_str(), 0750) != 0 && errno != EEXIST) {
      return {errno, std::generic_category()};
    }
  }
  return {};
}

}  // namespace

Controller::Controller(SharedState& state, runtime::Intake& intake, runtime::Lane& lane, std::string config_path,
                       Log log)
    : state_(state), intake_(intake), lane_(lane), config_path_(std::move(config_path)), log_(std::move(log)) {}

void Controller::on(Review review) { reviews_.push_back(std::move(review)); }

runtime::TimePoint Controller::tick(runtime::TimePoint now) {
  if (state_.exiting || (!file_ && reviews_.empty())) return runtime::never;
  // A fault here must not end the polling.
  runtime::contain_faults([&] { review(now); });
  for (const Review& review : reviews_) *review.done = true;
  if (!reviews_.empty()) intake_.announce();
  reviews_.clear();

  runtime::contain_faults([&] {
    state_.recording.set(minute_.has_value());
    state_.metrics.set(file_ && file_->settings().enable_metrics);
  });
  return std::min(now + poll_interval, deadline_);
}

void Controller::review(runtime::TimePoint now) {
  const ForkGuard guard;
  read_file();
  // The lane is not idle until the writer has all of the previous recording.
  if (!minute_ && should_record() && lane_.is_idle()) start(now);
  if (minute_ && (now >= deadline_ || state_.step >= state_.last_step)) {
    file_->switch_off();
    stay_off();
  }
  if (minute_ && !should_record()) stop();
}

void Controller::read_file() {
  const bool is_first_read = !file_;
  if (is_first_read) file_.emplace(config_path_, log_.warning);
  const bool was_enabled = file_->settings().enable;
  file_->refresh();
  if (is_first_read) {
    publish_session(with_home_expanded(file_->settings().directory));
  } else if (file_->settings().enable != was_enabled) {
    state_.command = SharedState::Command::follow_file;
  }
}

bool Controller::should_record() const {
  const SharedState::Command command = state_.command;
  return command == SharedState::Command::follow_file ? file_->settings().enable
                                                      : command == SharedState::Command::start;
}

void Controller::stay_off() {
  state_.command = file_->settings().enable ? SharedState::Command::stop : SharedState::Command::follow_file;
}

void Controller::start(runtime::TimePoint now) {
  const Settings& settings = file_->settings();
  SharedMinute minute(config_path_, std::time(nullptr));
  const fs::path directory = fs::absolute(with_home_expanded(settings.directory)) / minute.directory_name();
  if (const std::error_code error = create_private_directories(directory / "Trace_Service")) {
    log_.error(text("{}: cannot create: {}; the serving profile is not recorded", directory.string(), error.message()));
    return stay_off();
  }

  const Session& session = publish_session(directory.string());
  lane_.open(intake_, std::shared_ptr<const void>(&session, [](const void*) {}));
  state_.minute_descriptor = minute_.emplace(std::move(minute)).descriptor();
  deadline_ = settings.time_limit ? now + *settings.time_limit : runtime::never;
  state_.last_step =
      settings.step_limit ? std::int64_t{state_.step} + *settings.step_limit : SharedState::no_step_limit;
  if (settings.step_limit != 0) state_.level = settings.level;
  log_.info(text("recording the serving profile in {}", session.directory));
}

void Controller::stop() {
  state_.level = SharedState::off;
  state_.last_step = SharedState::no_step_limit;
  deadline_ = runtime::never;
  lane_.close();
  state_.minute_descriptor = -1;
  minute_.reset();
  log_.info("stopped recording the serving profile");
}

const Session& Controller::publish_session(std::string directory) {
  if (!directory.ends_with('/')) directory += '/';
  const auto* session = new Session{file_->settings(), std::move(directory), state_.session};
  state_.session = session;
  return *session;
}

}  // namespace hccl_diag::serving_recorder
