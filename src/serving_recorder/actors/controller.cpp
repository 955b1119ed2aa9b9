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

Controller::Controller(Board& board, runtime::Intake& intake, runtime::Lane& lane, std::string config_path, Log log)
    : board_(board), intake_(intake), lane_(lane), config_path_(std::move(config_path)), log_(std::move(log)) {}

void Controller::on(Review review) { reviews_.push_back(std::move(review)); }

runtime::TimePoint Controller::tick(runtime::TimePoint now) {
  if (board_.exiting || (!file_ && reviews_.empty())) return runtime::never;
  // A fault here must not end the polling.
  runtime::contain_faults([&] { review(now); });
  for (const Review& review : reviews_) *review.done = true;
  if (!reviews_.empty()) intake_.announce();
  reviews_.clear();

  runtime::contain_faults([&] {
    board_.recording.announce(minute_.has_value());
    board_.metrics.announce(file_ && file_->settings().enable_metrics);
  });
  return std::min(now + poll_interval, deadline_);
}

void Controller::review(runtime::TimePoint now) {
  const ForkGuard guard;
  read_file();
  // The lane is not idle until the writer has all of the previous recording.
  if (!minute_ && should_record() && lane_.is_idle()) start(now);
  if (minute_ && (now >= deadline_ || board_.step >= board_.last_step)) {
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
    board_.order = Board::Order::follow_file;
  }
}

bool Controller::should_record() const {
  const Board::Order order = board_.order;
  return order == Board::Order::follow_file ? file_->settings().enable : order == Board::Order::start;
}

void Controller::stay_off() {
  board_.order = file_->settings().enable ? Board::Order::stop : Board::Order::follow_file;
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
  board_.minute_descriptor = minute_.emplace(std::move(minute)).descriptor();
  deadline_ = settings.time_limit ? now + *settings.time_limit : runtime::never;
  board_.last_step = settings.step_limit ? std::int64_t{board_.step} + *settings.step_limit : Board::no_step_limit;
  if (settings.step_limit != 0) board_.level = settings.level;
  log_.info(text("recording the serving profile in {}", session.directory));
}

void Controller::stop() {
  board_.level = Board::off;
  board_.last_step = Board::no_step_limit;
  deadline_ = runtime::never;
  lane_.close();
  board_.minute_descriptor = -1;
  minute_.reset();
  log_.info("stopped recording the serving profile");
}

const Session& Controller::publish_session(std::string directory) {
  if (!directory.ends_with('/')) directory += '/';
  const auto* session = new Session{file_->settings(), std::move(directory), board_.session};
  board_.session = session;
  return *session;
}

}  // namespace hccl_diag::serving_recorder
