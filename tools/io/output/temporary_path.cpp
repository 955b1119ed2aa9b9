#include "io/output/temporary_path.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <string_view>

#include "io/error.hpp"

namespace hccl_diag {
namespace {

/// The signal handler takes each path out of its slot, which tells the path's owner not to free it.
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

}  // namespace hccl_diag
