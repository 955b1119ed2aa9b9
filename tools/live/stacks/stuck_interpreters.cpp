#include "live/stacks/stuck_interpreters.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <condition_variable>
#include <set>

#include "backends/capture/format/ring_layout.hpp"
#include "backends/capture/reader/live_rings.hpp"
#include "formats/capture/activity_log.hpp"
#include "io/console.hpp"
#include "live/stacks/py_spy.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag::collectives::live {
namespace {

std::optional<capture::RingSnapshot> ring_at(const std::filesystem::path& path) {
  const std::optional<std::string> bytes = capture::copy_ring(path);
  return bytes ? capture::parse_ring(*bytes) : std::nullopt;
}

void dump_if_needed(const std::filesystem::path& path, const capture::RingSnapshot& ring, Redump redump) {
  if (!needs_dump(ring, redump)) return;
  const Descriptor file(path, O_WRONLY | O_NOFOLLOW);
  const int pid = capture::owner_of_ring(path);
  if (!file || pid == 0) return;
  capture::StackDump dump = run_py_spy(pid);
  dump.taken = ring.taken;
  // `record` may be allowed to read a process that a later command may not, and a process may die meanwhile.
  const capture::RingInterpreter& known = *ring.interpreter;
  if (dump.frames.empty() && !known.dump.frames.empty() && known.dump.taken > known.ran) return;
  file.write_at(known.page_offset + offsetof(capture::InterpreterPage, dump), capture::encode_dump(dump));
}

void dump_until_stopped(const std::filesystem::path& directory, const std::string& recording,
                        const std::stop_token& stop) {
  std::set<std::filesystem::path> of_others;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, std::chrono::milliseconds(500), [&] { return stop.stop_requested(); })) {
    for (const std::filesystem::path& path : capture::rings_of(directory)) {
      if (stop.stop_requested() || of_others.contains(path)) continue;
      const std::optional<capture::RingSnapshot> ring = ring_at(path);
      if (!ring) continue;
      if (ring->process.recording == recording) {
        dump_if_needed(path, *ring, Redump::seldom);
      } else {
        of_others.insert(path);
      }
    }
  }
}

}  // namespace

bool needs_dump(const capture::RingSnapshot& ring, Redump redump) {
  if (!ring.alive || !ring.interpreter || ring.interpreter->ran == 0) return false;
  const Time ran = ring.interpreter->ran;
  const Time dumped = ring.interpreter->dump.taken;
  if (ring.taken < ran + longest_sampling_pause) return false;
  return redump == Redump::always || dumped <= ran || ring.taken >= dumped + std::min(dumped - ran, 60 * second);
}

void dump_stuck_interpreters(std::span<const std::filesystem::path> directories, Redump redump) {
  for (const std::filesystem::path& directory : directories) {
    for (const std::filesystem::path& path : capture::rings_of(directory)) {
      if (const std::optional<capture::RingSnapshot> ring = ring_at(path)) dump_if_needed(path, *ring, redump);
    }
  }
}

std::jthread watch_interpreters(std::filesystem::path directory, std::string recording) {
  // `record` must outlive any fault of this, or its job would be told to end.
  const auto warn = [](const std::exception& error) {
    print_warning(fmt::format("the stack of a stuck rank will not be read: {}", error.what()));
  };
  const auto run = [warn, directory = std::move(directory),
                    recording = std::move(recording)](const std::stop_token& stop) {
    try {
      dump_until_stopped(directory, recording, stop);
    } catch (const std::exception& error) {
      warn(error);
    }
  };
  try {
    return std::jthread(run);
  } catch (const std::system_error& error) {
    warn(error);
    return {};
  }
}

}  // namespace hccl_diag::collectives::live
