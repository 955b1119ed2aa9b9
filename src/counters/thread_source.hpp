#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/counters.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag::counters {

/// Reads the figures of a thread of this process, from any other thread and with no privilege.
class ThreadSource {
 public:
  struct Missing {
    std::string_view figure;
    std::string reason;
  };

  /// `tasks` has a folder for each thread.
  explicit ThreadSource(ThreadId thread, const std::string& tasks = "/proc/self/task");

  /// Reads a sample and leaves its `time` unset. It returns nothing once the thread has ended.
  std::optional<ThreadSample> read();

  /// The figures that this system does not give.
  const std::vector<Missing>& missing() const { return missing_; }

 private:
  Descriptor open(const std::string& path, std::string_view figure);
  bool read_run_queue();
  bool read_faults();
  bool read_switches();

  ThreadSample last_;
  std::vector<Missing> missing_;
  Descriptor schedstat_;
  Descriptor stat_;
  Descriptor status_;
  std::uint64_t reads_ = 0;
};

}  // namespace hccl_diag::counters
