#include "stack/cluster.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace simulated {
namespace {

constexpr Nanos second = 1'000'000'000;

timespec to_timespec(Nanos time) { return {.tv_sec = time / second, .tv_nsec = time % second}; }

/// The other ranks go on when one is killed while it holds the mutex.
class Lock {
 public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) {
    if (pthread_mutex_lock(&mutex_) == EOWNERDEAD) pthread_mutex_consistent(&mutex_);
  }
  Lock(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace

Nanos now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * second + time.tv_nsec;
}

void sleep_until(Nanos time) {
  const timespec until = to_timespec(time);
  while (now() < time) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
}

void require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "simulated stack: %s\n", complaint);
  std::abort();
}

Cluster& Cluster::get() {
  static Cluster* const instance = [] {
    const char* const path = std::getenv("SIMULATED_STACK_FILE");
    const int file = path != nullptr ? open(path, O_RDWR | O_CREAT, 0600) : memfd_create("simulated-stack", 0);
    require(file >= 0 && flock(file, LOCK_EX) == 0, "cannot open SIMULATED_STACK_FILE");
    const off_t size = lseek(file, 0, SEEK_END);
    require(size == 0 ? ftruncate(file, sizeof(Cluster)) == 0 : size == sizeof(Cluster),
            "SIMULATED_STACK_FILE must be a new or empty file");
    void* const memory = mmap(nullptr, sizeof(Cluster), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    require(memory != MAP_FAILED, "cannot map SIMULATED_STACK_FILE");
    auto* const cluster = static_cast<Cluster*>(memory);
    if (size == 0) {
      pthread_mutexattr_t attributes;
      pthread_mutexattr_init(&attributes);
      pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
      pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
      pthread_mutex_init(&cluster->mutex_, &attributes);
      cluster->started_ = now();
      for (std::atomic<Nanos>& time : cluster->fails_at_) time = never;
    }
    flock(file, LOCK_UN);
    close(file);
    return cluster;
  }();
  return *instance;
}

QueueId Cluster::add_queue(std::uint32_t card) {
  const Lock lock(mutex_);
  require(queue_count_ < max_queues, "too many streams");
  queues_[queue_count_] = {.card = card};
  return queue_count_++;
}

MeetingId Cluster::new_meeting(std::uint32_t members) {
  const MeetingId id = meeting_count_++ % max_meetings;
  meetings_[id] = {.missing = members};
  return id;
}

MeetingId Cluster::add_meeting(std::uint32_t members) {
  const Lock lock(mutex_);
  return new_meeting(members);
}

MeetingId Cluster::meeting_of(std::uint64_t key, std::uint64_t number, std::uint32_t members) {
  const Lock lock(mutex_);
  std::uint64_t slot = key % max_series;
  for (std::uint32_t tried = 1; series_[slot].length != 0 && series_[slot].key != key; ++tried) {
    require(tried < max_series, "too many communicators and pairs");
    slot = (slot + 1) % max_series;
  }
  MeetingId& id = series_meetings_[slot][number % max_depth];
  if (number == series_[slot].length) {
    series_[slot] = {.key = key, .length = number + 1};
    id = new_meeting(members);
  }
  return id;
}

Nanos Cluster::end_of(MeetingId meeting) {
  const Lock lock(mutex_);
  const Meeting& found = meetings_[meeting];
  return found.missing == 0 ? found.last_arrival + found.duration : never;
}

Ticket Cluster::push(QueueId id, Task task, std::uint32_t depth) {
  Queue& queue = queues_[id];
  const auto pushed = [&] {
    const Lock lock(mutex_);
    return queue.pushed;
  };
  if (const std::uint64_t count = pushed(); count >= depth && !wait({id, count - depth})) return {id, count - 1};

  const Lock lock(mutex_);
  const Ticket ticket{id, queue.pushed++};
  task.launch = now();
  task_at(ticket) = task;
  // Another queue can move only if this one has arrived somewhere.
  for (bool moved = schedule_next(id) && task.kind == Task::Kind::arrive; moved;) {
    moved = false;
    for (QueueId other = 0; other < queue_count_; ++other) {
      while (schedule_next(other)) moved = true;
    }
  }
  return ticket;
}

bool Cluster::schedule_next(QueueId id) {
  Queue& queue = queues_[id];
  if (queue.scheduled == queue.pushed) return false;
  Task& task = task_at({id, queue.scheduled});
  Meeting& meeting = meetings_[task.meeting];
  const Nanos start = std::max(task.launch, queue.free_at);
  if (start >= fails_at_[queue.card]) return false;
  switch (task.kind) {
    case Task::Kind::run:
      task.end = start + task.duration;
      break;
    case Task::Kind::arrive:
      meeting = {meeting.missing - 1, std::max(meeting.last_arrival, start), std::max(meeting.duration, task.duration)};
      task.end = start;
      break;
    case Task::Kind::await:
      if (meeting.missing != 0) return false;
      task.end = std::max(start, meeting.last_arrival + meeting.duration) + task.duration;
      break;
    case Task::Kind::fail:
      fails_at_[queue.card] = start;
      wake_hosts();
      return false;
    case Task::Kind::stall:
      return false;
  }
  queue.free_at = task.end;
  ++queue.scheduled;
  if (task.is_watched) wake_hosts();
  return true;
}

bool Cluster::wait(Ticket ticket, Nanos deadline) {
  const Queue& queue = queues_[ticket.queue];
  for (;;) {
    Nanos end = 0;
    std::uint32_t seen = 0;
    {
      const Lock lock(mutex_);
      if (queue.pushed - ticket.index > max_depth) return true;
      task_at(ticket).is_watched = true;
      end = task_at(ticket).end;
      seen = wake_ups_;
    }
    const Nanos give_up = std::min(deadline, fails_at_[queue.card].load());
    const Nanos until = std::min(end, give_up);
    if (now() >= until) return end <= give_up;
    if (end != never) {
      sleep_until(until);
      continue;
    }
    const timespec time = to_timespec(until);
    syscall(SYS_futex, &wake_ups_, FUTEX_WAIT_BITSET, seen, until == never ? nullptr : &time, nullptr,
            FUTEX_BITSET_MATCH_ANY);
  }
}

void Cluster::wake_hosts() {
  ++wake_ups_;
  syscall(SYS_futex, &wake_ups_, FUTEX_WAKE, INT_MAX);
}

bool Cluster::has_failed(std::uint32_t card) const { return now() >= fails_at_[card]; }

void Cluster::abort(std::uint32_t card) {
  const Lock lock(mutex_);
  for (QueueId id = 0; id < queue_count_; ++id) {
    Queue& queue = queues_[id];
    while (queue.card == card && queue.scheduled < queue.pushed) task_at({id, queue.scheduled++}).end = now();
  }
  fails_at_[card] = never;
  wake_hosts();
}

}  // namespace simulated
