#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "events/process.hpp"

namespace hccl_diag::capture {

/// Follows a control file, and says which capture level is due. It has no clock or thread of its own.
///
/// Whatever the file holds at the first look was meant for earlier processes, and is never obeyed.
class LevelControl {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;
  /// The file's content: empty if there is no file, and none if it cannot be read just now.
  using Read = std::function<std::optional<std::string>()>;
  using Warn = std::function<void(std::string_view)>;

  /// Just under two signs of life, so that looking never needs a wake-up of its own.
  static constexpr std::chrono::milliseconds look_period{950};

  /// `path` is for the warning that the file is damaged, which comes once.
  LevelControl(CaptureLevel start, std::string path, Read read, Warn warn);
  static LevelControl in_directory(CaptureLevel start, const std::string& directory, Warn warn);

  /// Looks at the file if it is time to.
  void tick(TimePoint now);

  CaptureLevel level() const { return level_; }
  /// When a level that was set for a while ends.
  TimePoint expiry() const { return expiry_; }

 private:
  void look(TimePoint now);

  std::string path_;
  Read read_;
  Warn warn_;
  CaptureLevel level_;
  CaptureLevel lasting_level_;
  TimePoint expiry_ = TimePoint::max();
  TimePoint look_due_ = TimePoint::min();
  std::optional<std::string> stale_;
  std::string obeyed_;
};

}  // namespace hccl_diag::capture
