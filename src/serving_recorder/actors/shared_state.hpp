#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "serving_recorder/config/settings.hpp"
#include "serving_recorder/service_db/service_database.hpp"

namespace hccl_diag::serving_recorder {

/// The settings of one recording. Callers keep pointers into it, so it never changes and is never freed.
struct Session {
  Settings settings;
  std::string directory;              ///< Ends in a slash.
  const Session* previous = nullptr;  ///< Keeps older sessions reachable, so that they do not count as leaks.
};

/// The keys and values that the job has given through AddMetaInfo. Any thread may use it.
class MetaList {
 public:
  /// Returns whether the key is new or its value has changed.
  bool add(std::string_view key, std::string_view value);

  /// The latest value of each key.
  service_db::Meta current() const;

  /// Changes whenever `current` does.
  const void* version() const { return newest_; }

 private:
  struct Item {
    std::string key;
    std::string value;
    const Item* older;
  };

  std::atomic<const Item*> newest_ = nullptr;
};

/// Calls the job back when something is switched on or off.
struct SwitchCallbacks {
  using Callback = void (*)();

  /// Runs the callback for `on`, unless that is the state that was set last.
  void set(bool on);

  /// Sets the callback, and runs it at once if the state is already on.
  void set_on_start(Callback callback);

  std::atomic<Callback> on_start = nullptr;
  std::atomic<Callback> on_stop = nullptr;
  std::atomic<bool> is_on = false;
};

/// What the job's threads and the controller share. It holds no lock, so a forked child can go on with its copy.
struct SharedState {
  static constexpr std::int64_t off = -1;
  static constexpr std::int64_t no_step_limit = std::numeric_limits<std::int64_t>::max();

  /// A call to start or stop holds until `enable` in the file changes, or a limit is reached.
  enum class Command : std::uint8_t { follow_file, start, stop };

  bool is_recording() const { return level != off; }

  std::atomic<std::int64_t> level = off;
  std::atomic<const Session*> session = nullptr;  ///< The latest, or null before the file was read.
  std::atomic<Command> command = Command::follow_file;
  std::atomic<int> step = 0;
  std::atomic<std::int64_t> last_step = no_step_limit;
  std::atomic<int> minute_descriptor = -1;  ///< See `SharedMinute::descriptor`.
  std::atomic<bool> exiting = false;
  SwitchCallbacks recording;
  SwitchCallbacks metrics;
  MetaList meta;
};

}  // namespace hccl_diag::serving_recorder
