#include "backends/capture/writer/level_control.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "backends/capture/format/control.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

/// A century, which the steady clock can still add.
constexpr std::uint64_t longest_control_ns = std::uint64_t{36'500} * 86'400 * 1'000'000'000;

/// Opens it anew each time, which is what makes an NFS client ask the server.
std::optional<std::string> read_control_file(const std::string& path) {
  const Descriptor file(path, O_RDONLY | O_NOCTTY);
  std::optional<std::string> bytes = file.read_from(0, max_control_size);
  const bool is_no_file = !bytes && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == EINVAL);
  return is_no_file ? std::string() : bytes;
}

}  // namespace

LevelControl::LevelControl(CaptureLevel start, std::string path, Read read, Warn warn)
    : path_(std::move(path)), read_(std::move(read)), warn_(std::move(warn)), level_(start), lasting_level_(start) {}

LevelControl LevelControl::in_directory(CaptureLevel start, const std::string& directory, Warn warn) {
  const std::string path = text("{}/{}", directory, control_file_name);
  return {start, path, [path] { return read_control_file(path); }, std::move(warn)};
}

void LevelControl::tick(TimePoint now) {
  if (now >= expiry_) {
    level_ = lasting_level_;
    expiry_ = TimePoint::max();
  }
  if (now < look_due_) return;
  look_due_ = now + look_period;
  look(now);
}

void LevelControl::look(TimePoint now) {
  const std::optional<std::string> bytes = read_();
  if (!stale_) stale_ = bytes;
  if (!bytes || bytes->empty() || bytes == stale_ || bytes == obeyed_) return;

  const std::optional<Control> control = parse_control(*bytes);
  if (!control) {
    if (const Warn warn_once = std::exchange(warn_, nullptr)) {
      warn_once(text("{}: is damaged or from a newer hccl-diag; the capture level stays {}", path_, name_of(level_)));
    }
    return;
  }
  obeyed_ = *bytes;
  level_ = control->level;
  if (control->duration_ns == 0) {
    lasting_level_ = level_;
    expiry_ = TimePoint::max();
  } else {
    expiry_ = now + std::chrono::nanoseconds(std::min(control->duration_ns, longest_control_ns));
  }
}

}  // namespace hccl_diag::capture
