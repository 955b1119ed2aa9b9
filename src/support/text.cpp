#include "support/text.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace hccl_diag {
namespace {

/// A failed write can raise a signal that kills the job. This takes that signal back.
void write_without_signal(int descriptor, std::string_view bytes) {
  sigset_t raised_by_write;
  sigset_t before;
  sigemptyset(&raised_by_write);
  sigaddset(&raised_by_write, SIGPIPE);
  sigaddset(&raised_by_write, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised_by_write, &before);
  if (::write(descriptor, bytes.data(), bytes.size()) < 0 && (errno == EPIPE || errno == EFBIG)) {
    const timespec no_wait{};
    sigtimedwait(&raised_by_write, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

std::string format_arguments(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string error_text(int error) { return std::generic_category().message(error); }

void warn(std::string_view message) noexcept {
  constexpr std::string_view prefix = "hccl-diag: ";
  std::array<char, 1024> line;
  message = message.substr(0, line.size() - prefix.size() - 1);
  char* end = std::copy(prefix.begin(), prefix.end(), line.data());
  // Settings and paths may hold anything, and must not steer the terminal.
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; };
  end = std::replace_copy_if(message.begin(), message.end(), end, is_control, '?');
  *end++ = '\n';

  const int jobs_errno = errno;
  write_without_signal(STDERR_FILENO, {line.data(), end});
  errno = jobs_errno;
}

}  // namespace hccl_diag
