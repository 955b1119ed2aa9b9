#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace hccl_diag {

/// Receives a problem that the work survives, such as one damaged file among many. Libraries take one, so that tests
/// can collect the messages; commands pass `print_warning`.
using WarningSink = std::function<void(std::string_view)>;

/// Writes "hccl-diag: MESSAGE" to standard error. Any thread may call it.
void print_warning(std::string_view message);

/// `text` with control characters spelt out, so that a name from an input file cannot steer the terminal.
std::string printable(std::string_view text);

/// A progress bar on standard error. It shows only on a terminal, and only once the work has taken half a second.
class Progress {
 public:
  Progress(std::string label, std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Any thread may call it. It reads the clock, so call it per file or per block, not per row.
  void advance(std::uint64_t amount = 1);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::uint64_t total_;
  bool on_terminal_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<Clock::time_point> next_draw_;
};

}  // namespace hccl_diag
