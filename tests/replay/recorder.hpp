#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "tests/replay/profapi/profiler.hpp"
#include "tests/replay/record_decoder.hpp"

namespace hccl_diag::replay {

/// Plays the profiler, and prints each call that it gets, and each step's result, as a line on standard output.
class Recorder final : public Profiler {
 public:
  /// Callbacks registered for another module than `module` are refused.
  Recorder(std::uint32_t module, bool with_hex) : module_(module), decoder_(with_hex) {}

  void begin_step(std::uint64_t number) { step_ = number; }
  void print_result(const Json& result);

  /// Nothing is printed after this, such as what a library reports from its exit handler.
  void close();

  void name_this_thread(std::uint32_t alias);
  void set_failing(bool failing) { failing_ = failing; }
  void set_features(std::uint64_t mask) { features_ = mask; }

  /// As the real profiler does: until it starts, string ids are 0, and it starts with an empty dictionary.
  void set_started(bool started);

  /// Null until the library has registered one.
  ProfilerCallback* callback() const { return callback_; }

  std::int32_t register_callback(std::uint32_t module, ProfilerCallback* callback) override;
  std::int32_t register_type(std::uint16_t level, std::uint32_t type, const char* name) override;
  std::int32_t report(const char* function, Envelope envelope, std::uint32_t aging, std::string_view bytes) override;
  std::uint64_t string_id(std::string_view text) override;
  std::uint64_t now() override { return 1000 * step_; }
  bool has_feature(std::uint64_t feature) override { return (features_ & feature) != 0; }

 private:
  Json new_line() const { return {{"step", step_.load()}}; }
  void print(const Json& line);
  void print_types();

  const std::uint32_t module_;
  std::atomic<std::uint64_t> step_ = 0;
  std::atomic<bool> failing_ = false;
  std::atomic<std::uint64_t> features_ = 0;
  std::atomic<ProfilerCallback*> callback_ = nullptr;

  std::mutex mutex_;  ///< Guards the rest, and standard output.
  RecordDecoder decoder_;
  Json types_;  ///< The line that consecutive type registrations share, until it is printed.
  bool started_ = true;
  bool closed_ = false;
};

}  // namespace hccl_diag::replay
