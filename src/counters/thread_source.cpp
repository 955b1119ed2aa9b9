#include "counters/thread_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <ctime>
#include <span>

#include "support/text.hpp"

namespace hccl_diag::counters {
namespace {

constexpr std::string_view run_queue_figure = "run-queue wait";
constexpr std::string_view faults_figure = "page faults";
constexpr std::string_view switches_figure = "context switches";

/// `status` costs more than the other files together, and only stands in for a missing run-queue wait.
constexpr std::uint64_t reads_per_status = 8;

/// What pthread_getcpuclockid returns, for which one needs a pthread_t. Unlike /proc, it is exact for a running thread.
clockid_t cpu_clock_of(ThreadId thread) {
  constexpr unsigned scheduler_clock_of_one_thread = 6;
  return static_cast<clockid_t>(~thread << 3 | scheduler_clock_of_one_thread);
}

std::string_view content_of(const Descriptor& file, std::span<char> room) {
  const ssize_t size = pread(file.number(), room.data(), room.size(), 0);
  return {room.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

/// Reads the number that follows `skipped` others, each of which ends in a space.
bool read_field(std::string_view fields, int skipped, std::uint64_t& number) {
  for (; skipped > 0 && !fields.empty(); --skipped)
    fields.remove_prefix(std::min(fields.find(' '), fields.size() - 1) + 1);
  return std::from_chars(fields.data(), fields.data() + fields.size(), number).ec == std::errc();
}

bool read_labelled(std::string_view lines, std::string_view label, std::uint64_t& number) {
  const std::size_t found = lines.rfind(label);
  return found != std::string_view::npos && read_field(lines.substr(found + label.size()), 0, number);
}

}  // namespace

ThreadSource::ThreadSource(ThreadId thread, const std::string& tasks)
    : last_{.thread = thread},
      schedstat_(open(text("{}/{}/schedstat", tasks, thread), run_queue_figure)),
      stat_(open(text("{}/{}/stat", tasks, thread), faults_figure)),
      status_(open(text("{}/{}/status", tasks, thread), switches_figure)) {
  const auto check = [&](const Descriptor& file, bool readable, std::string_view figure) {
    if (file && !readable) missing_.push_back({figure, "this kernel does not keep it"});
    return file && readable;
  };
  last_.has_run_queue = check(schedstat_, read_run_queue(), run_queue_figure);
  last_.has_faults = check(stat_, read_faults(), faults_figure);
  last_.has_switches = check(status_, read_switches(), switches_figure);
}

Descriptor ThreadSource::open(const std::string& path, std::string_view figure) {
  Descriptor file(path, O_RDONLY);
  const int cause = errno;
  // The thread's number stays out of it, so that all threads share one text.
  if (!file)
    missing_.push_back({figure, text("its {} in /proc: {}", path.substr(path.rfind('/') + 1), error_text(cause))});
  return file;
}

std::optional<ThreadSample> ThreadSource::read() {
  timespec cpu{};
  if (last_.thread == 0 || clock_gettime(cpu_clock_of(last_.thread), &cpu) != 0) return std::nullopt;
  last_.cpu_ns = static_cast<std::uint64_t>(cpu.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(cpu.tv_nsec);

  // The files stay with the thread that they were opened for, even if another one gets its number.
  const bool status_due = last_.has_switches && (!last_.has_run_queue || ++reads_ % reads_per_status == 0);
  if (last_.has_run_queue && !read_run_queue()) return std::nullopt;
  if (last_.has_faults && !read_faults()) return std::nullopt;
  if (status_due && !read_switches()) return std::nullopt;
  return last_;
}

// "CPU_NS RUN_QUEUE_NS TIME_SLICES". A kernel that keeps no statistics writes three zeros.
bool ThreadSource::read_run_queue() {
  char room[128];
  const std::string_view fields = content_of(schedstat_, room);
  std::uint64_t time_slices = 0;
  return read_field(fields, 1, last_.run_queue_ns) && read_field(fields, 2, time_slices) && time_slices != 0;
}

// "TID (NAME) STATE ...", where the name may hold spaces and brackets.
bool ThreadSource::read_faults() {
  char room[512];
  std::string_view fields = content_of(stat_, room);
  fields.remove_prefix(std::min(fields.rfind(')'), fields.size()));
  std::uint64_t system_ticks = 0;
  if (!read_field(fields, 13, system_ticks)) return false;
  last_.system_ns = system_ticks * (1'000'000'000 / static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK)));
  return read_field(fields, 8, last_.minor_faults) && read_field(fields, 10, last_.major_faults);
}

bool ThreadSource::read_switches() {
  char room[16384];
  const std::string_view lines = content_of(status_, room);
  return read_labelled(lines, "\nvoluntary_ctxt_switches:\t", last_.voluntary_switches) &&
         read_labelled(lines, "\nnonvoluntary_ctxt_switches:\t", last_.involuntary_switches);
}

}  // namespace hccl_diag::counters
