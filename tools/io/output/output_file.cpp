#include "io/output/output_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

#include "io/error.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag {
namespace {

namespace fs = std::filesystem;

/// The temporary paths to remove on a fatal signal. The handler empties each slot that it reads, and an empty slot
/// tells the path's owner not to free the string.
std::array<std::atomic<const char*>, 4096> live_paths;

/// Like `std::filesystem::remove_all`, with only system calls, so that a signal handler may use it.
void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
  // Other threads may still be adding files.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) return;
    alignas(dirent64) std::array<char, 2048> entries;
    for (ssize_t size = 0; (size = syscall(SYS_getdents64, directory, entries.data(), entries.size())) > 0;) {
      for (ssize_t at = 0; at < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") remove_tree(directory, entry->d_name);
        at += entry->d_reclen;
      }
    }
    close(directory);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY) return;
  }
}

void remove_all_and_die(int number) {
  for (std::atomic<const char*>& slot : live_paths) {
    if (const char* path = slot.exchange(nullptr)) remove_tree(AT_FDCWD, path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void catch_fatal_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = remove_all_and_die;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

std::size_t occupy_slot(const char* path) {
  for (std::size_t slot = 0; slot < live_paths.size(); ++slot) {
    const char* vacant = nullptr;
    if (live_paths[slot].compare_exchange_strong(vacant, path)) return slot;
  }
  fail("{}: more than {} output files are open at once", path, live_paths.size());
}

std::string unused_name() {
  std::uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) fail_with_errno("getentropy", "choose a temporary name");
  return fmt::format(".hccl-diag-{:016x}.partial", random);
}

/// Follows symbolic links, so that a rename replaces the link's target and not the link.
fs::path resolve_destination(const fs::path& destination) {
  if (destination.empty()) fail("the output path is empty");
  if (destination == "-") fail("-: this result cannot go to standard output; name a path");
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(destination), error);
  if (error) fail("{}: cannot write: {}", destination.string(), error.message());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

fs::path create_parent(const fs::path& destination) {
  std::error_code error;
  fs::create_directories(destination.parent_path(), error);
  if (error) fail("{}: cannot create its directory: {}", destination.string(), error.message());
  return destination.parent_path();
}

fs::path staging_place_for_file(const fs::path& destination) {
  if (fs::is_directory(destination)) fail("{}: is a directory; name a file to write", destination.string());
  return create_parent(destination);
}

/// Files are staged inside a destination that exists, because its parent may be read-only or on another file system.
fs::path staging_place_for_directory(const fs::path& destination) {
  if (fs::is_directory(destination)) return destination;
  if (fs::exists(destination)) fail("{}: is a file; name a directory to write into", destination.string());
  return create_parent(destination);
}

void move_into_place(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_with_errno(to, "write");
}

}  // namespace

TemporaryPath::TemporaryPath(const std::filesystem::path& directory)
    : path_(std::filesystem::absolute(directory / unused_name())), slot_(occupy_slot(path_.c_str())) {
  catch_fatal_signals();
}

TemporaryPath::~TemporaryPath() {
  remove_tree(AT_FDCWD, path_.c_str());
  const char* ours = path_.c_str();
  if (live_paths[slot_].compare_exchange_strong(ours, nullptr)) return;
  while (true) pause();  // A handler on another thread is reading the path, and then ends the process.
}

StagedFile::StagedFile(const fs::path& destination)
    : destination_(resolve_destination(destination)), temporary_(staging_place_for_file(destination_)) {}

void StagedFile::commit() { move_into_place(path(), destination_); }

OutputFile::OutputFile(fs::path destination) : Sink(1 << 18), destination_(std::move(destination)) {
  std::error_code not_there;
  if (destination_ == "-" || destination_ == "/dev/stdout") {
    std::fflush(stdout);
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (fs::is_other(destination_, not_there)) {
    descriptor_ = open(destination_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    descriptor_ = open(staged_.emplace(destination_).path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) fail_with_errno(destination_, "write");
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFile::drain(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno(destination_, "write");
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::commit() {
  flush();
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(destination_, "write");
  if (staged_) staged_->commit();
}

void write_output_file(const fs::path& destination, std::string_view content) {
  OutputFile file(destination);
  file.write(content);
  file.commit();
}

OutputDirectory::OutputDirectory(const fs::path& destination)
    : destination_(resolve_destination(destination)), temporary_(staging_place_for_directory(destination_)) {
  if (mkdir(path().c_str(), 0777) != 0) fail_with_errno(destination, "write");
}

void OutputDirectory::commit() {
  if (!fs::exists(destination_)) return move_into_place(path(), destination_);

  const std::vector<fs::path> entries(fs::directory_iterator(path()), fs::directory_iterator{});
  for (const fs::path& entry : entries) {
    const fs::path target = destination_ / entry.filename();
    if (fs::is_directory(target) && !fs::is_directory(entry)) fail("{}: is a directory", target.string());
  }
  const AllSignalsBlocked blocked;  // Ctrl-C must not leave a mix of old and new files.
  for (const fs::path& entry : entries) {
    const fs::path target = destination_ / entry.filename();
    const TemporaryPath replaced(destination_);
    if (fs::is_directory(entry) && fs::exists(target)) move_into_place(target, replaced.path());
    move_into_place(entry, target);
  }
  rmdir(path().c_str());
}

}  // namespace hccl_diag
