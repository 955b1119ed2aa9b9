#include "live/programs.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>

#include "io/error.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag {
namespace {

constexpr int silence_timeout_ms = 10'000;
constexpr std::size_t largest_output = std::size_t{16} << 20;

}  // namespace

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::filesystem::path> search_path(std::string_view list) {
  std::vector<std::filesystem::path> folders;
  std::istringstream entries{std::string(list)};
  for (std::string entry; std::getline(entries, entry, ':');) folders.emplace_back(entry);
  return folders;
}

std::filesystem::path find_program(std::string_view name, const std::vector<std::filesystem::path>& folders) {
  for (const std::filesystem::path& folder : folders) {
    if (folder.is_absolute() && ::access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return {};
}

ProgramOutput output_of(std::vector<std::string> command, std::vector<std::string> variables) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno(command.front(), "run it");
  const Descriptor from_child = Descriptor::adopt(ends[0]);
  Descriptor to_parent = Descriptor::adopt(ends[1]);
  const std::vector<char*> words = null_terminated(command);
  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_adddup2(&actions, to_parent.number(), stream);
  }
  pid_t child = 0;
  const int error = ::posix_spawn(&child, words[0], &actions, nullptr, words.data(), null_terminated(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_with_errno(command.front(), "run it");
  to_parent = {};

  ProgramOutput output;
  pollfd readable{from_child.number(), POLLIN, 0};
  std::array<char, 4096> buffer{};
  ssize_t size = 1;
  while (size > 0 && output.text.size() < largest_output && ::poll(&readable, 1, silence_timeout_ms) > 0) {
    size = ::read(readable.fd, buffer.data(), buffer.size());
    output.text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
  if (size != 0) ::kill(child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  output.succeeded = size == 0 && status == 0;
  return output;
}

}  // namespace hccl_diag
