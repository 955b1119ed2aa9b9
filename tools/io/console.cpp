#include "io/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace hccl_diag {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// Bars nest, and only the outermost is drawn.
std::atomic<bool> line_is_taken = false;

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

/// Writes with a single call, so that lines from different threads do not mix.
void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x20 && c != '\n') || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

void print_warning(std::string_view message) {
  write_to_stderr(fmt::format("{}hccl-diag: {}\n", stderr_is_terminal() ? erase_line : "", printable(message)));
}

Progress::Progress(std::string label, std::uint64_t total)
    : label_(std::move(label)),
      total_(std::max<std::uint64_t>(total, 1)),
      on_terminal_(stderr_is_terminal() && !line_is_taken.exchange(true)),
      next_draw_(Clock::now() + std::chrono::milliseconds(500)) {}

Progress::~Progress() {
  if (!on_terminal_) return;
  write_to_stderr(erase_line);
  line_is_taken = false;
}

void Progress::advance(std::uint64_t amount) {
  if (!on_terminal_) return;
  const std::uint64_t done = std::min(done_ += amount, total_);
  const Clock::time_point now = Clock::now();
  Clock::time_point due = next_draw_;
  if (now < due || !next_draw_.compare_exchange_strong(due, now + std::chrono::milliseconds(100))) return;

  constexpr std::uint64_t width = 30;
  const std::string filled(done * width / total_, '#');
  write_to_stderr(fmt::format("{}{} [{:<{}}] {}%", erase_line, label_, filled, width, done * 100 / total_));
}

}  // namespace hccl_diag
