// A process's card: its streams, its clock and its flaws. Both stand-in libraries are built on it, and a job launches
// its kernels here.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "stack/cluster.hpp"

#pragma GCC visibility push(default)
namespace simulated {

struct Stream;

/// Puts tasks on a stream, at once or at each replay of a graph.
using Work = std::function<void(Stream&)>;

/// A replay runs the captured work on one stream, in the order of its capture.
struct Graph {
  std::vector<Work> work;
};

/// One thread at a time may launch on a stream.
struct Stream {
  QueueId queue = 0;
  std::atomic<Graph*> capture = nullptr;
};

/// A collective or a message, as one member sees it.
struct Transfer {
  std::uint64_t series = 0;  ///< Members meet in the order in which each launches its transfers of one series.
  std::uint32_t members = 0;
  std::uint64_t bytes = 0;
};

/// Where an event was recorded.
struct Mark {
  Ticket ticket;
  MeetingId meeting = 0;
};

struct CardSettings {
  double kernel_factor = 1;  ///< Kernels take this many times as long.
  double link_factor = 1;    ///< And so do the transfers that the card takes part in.
  double jitter = 0.02;      ///< Each duration varies by up to this share, either way.
  std::uint64_t seed = 1;
  std::uint32_t queue_depth = 4096;  ///< Tasks in a stream. An op is two, and a kernel, an event or a wait is one.
};

class Card {
 public:
  static constexpr Nanos latency = 20'000;
  static constexpr std::uint64_t bytes_per_nanosecond = 10;

  static Card& get();

  CardSettings settings;  ///< Set them before the first launch.
  std::atomic<std::uint32_t> device = 0;
  std::atomic<bool> is_aborting = false;

  Stream* add_stream();
  std::vector<Stream*> streams();
  /// Does the work now, or keeps it if the stream is being captured.
  void submit(Stream& stream, const Work& work);

  void launch_kernel(Stream& stream, Nanos duration);
  /// A kernel that never ends.
  void launch_stall(Stream& stream);
  /// A kernel at which the card fails with this error code.
  void launch_failure(Stream& stream, int code);
  /// They start together, and the stream goes on when all have ended.
  void launch_transfers(Stream& stream, const std::vector<Transfer>& transfers);
  Mark launch_mark(Stream& stream);
  void launch_wait(Stream& stream, const Mark& mark);

  /// Sleeps until the card has reached the mark. Returns false at the deadline, or if the card fails.
  bool wait(const Mark& mark, Nanos deadline = never);
  /// When the card reached the mark, on the host's clock, or `never` if it has not yet.
  Nanos reached_at(const Mark& mark);
  /// Blocks the calling thread until all members have called it.
  void meet_on_host(std::uint64_t series, std::uint32_t members);
  /// Nanoseconds since the card started. Each card started at another time, and its clock runs at its own rate.
  Nanos on_own_clock(Nanos host_time) const;

  /// The code of the card's failure, or 0.
  int failure() const;
  void abort_tasks();

 private:
  Ticket push(Stream& stream, const Task& task);
  MeetingId next_meeting(std::uint64_t series, std::uint32_t members);
  Nanos jittered(double duration);

  Cluster& cluster_ = Cluster::get();
  std::mutex mutex_;
  std::deque<Stream> streams_;
  std::map<std::uint64_t, std::uint64_t> launched_;  ///< By series.
  std::atomic<std::uint64_t> draws_ = 0;
  std::atomic<int> failure_code_ = 0;
};

/// A hash of two numbers.
std::uint64_t mix(std::uint64_t first, std::uint64_t second);

}  // namespace simulated
#pragma GCC visibility pop
