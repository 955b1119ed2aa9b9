// The queues of all cards, in memory that the processes of a job share.
//
// No thread plays a card. Whoever adds a task works out the end of every task that no longer depends on anything
// unknown, usually well ahead of time, and a task is done once the clock has passed its end. So the cards' times are
// exact on a busy machine, and only the hosts can be late.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <limits>

namespace simulated {

/// A time on CLOCK_MONOTONIC, or a duration.
using Nanos = std::int64_t;
constexpr Nanos never = std::numeric_limits<Nanos>::max();

using MeetingId = std::uint32_t;
using QueueId = std::uint32_t;

/// A kernel is a `run`. An event is an `arrive` at a meeting of one, and a wait for it is an `await`. Each member of a
/// collective or a message does both.
struct Task {
  enum class Kind : std::uint8_t { run, arrive, await, stall, fail };

  Kind kind = Kind::run;
  bool is_watched = false;  ///< A host sleeps until its end is known.
  MeetingId meeting = 0;
  Nanos duration = 0;  ///< For `arrive`, how long the meeting lasts at least, once all have come.
  Nanos launch = 0;
  Nanos end = never;
};

/// A task's place in its queue.
struct Ticket {
  QueueId queue = 0;
  std::uint64_t index = 0;
};

/// Any thread of any process may call it.
class Cluster {
 public:
  static constexpr std::uint32_t max_cards = 64;
  static constexpr std::uint32_t max_depth = 1 << 16;

  /// The one in the file that SIMULATED_STACK_FILE names, which is set up if it is empty. Without that variable, the
  /// process has one to itself.
  static Cluster& get();

  Nanos started() const { return started_; }
  QueueId add_queue(std::uint32_t card);
  MeetingId add_meeting(std::uint32_t members);
  /// The `number`th meeting of the series `key`, which is the same for all who ask. Each asks in order, from 0.
  MeetingId meeting_of(std::uint64_t key, std::uint64_t number, std::uint32_t members);
  /// When the meeting ends, or `never` if a member's arrival is not known yet.
  Nanos end_of(MeetingId meeting);

  /// Sleeps first while the queue holds `depth` tasks that are not done.
  Ticket push(QueueId queue, Task task, std::uint32_t depth);
  /// Sleeps until the task is done. Returns false at the deadline, or when its card has failed.
  bool wait(Ticket ticket, Nanos deadline = never);
  bool has_failed(std::uint32_t card) const;
  /// Drops the card's tasks whose end is not known, and mends the card.
  void abort(std::uint32_t card);

 private:
  struct Queue {
    std::uint32_t card;
    std::uint64_t pushed;
    std::uint64_t scheduled;  ///< The ends of the tasks before this one are known.
    Nanos free_at;
  };
  struct Meeting {
    std::uint32_t missing;
    Nanos last_arrival;
    Nanos duration;
  };
  struct Series {
    std::uint64_t key;
    std::uint64_t length;
  };
  static constexpr std::uint32_t max_queues = 512;
  static constexpr std::uint32_t max_series = 2048;
  static constexpr std::uint32_t max_meetings = 1 << 22;

  Task& task_at(Ticket ticket) { return tasks_[ticket.queue][ticket.index % max_depth]; }
  MeetingId new_meeting(std::uint32_t members);
  bool schedule_next(QueueId id);
  void wake_hosts();

  // All start as the zeros of a new file, and only the pages that are used take memory. Tasks and meetings are rings.
  pthread_mutex_t mutex_;
  std::atomic<std::uint32_t> wake_ups_;
  Nanos started_;
  std::uint32_t queue_count_;
  std::uint32_t meeting_count_;
  std::atomic<Nanos> fails_at_[max_cards];
  Queue queues_[max_queues];
  Series series_[max_series];
  Meeting meetings_[max_meetings];
  MeetingId series_meetings_[max_series][max_depth];
  Task tasks_[max_queues][max_depth];
};

#pragma GCC visibility push(default)
Nanos now();
void sleep_until(Nanos time);
/// Ends the process, on what a real stack would not survive and on the simulation's own limits.
void require(bool condition, const char* complaint);
#pragma GCC visibility pop

}  // namespace simulated
