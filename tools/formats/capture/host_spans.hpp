#pragma once

#include <map>
#include <vector>

#include "events/card.hpp"
#include "job/period.hpp"
#include "job/track.hpp"

namespace hccl_diag::collectives {

/// Puts the HostSpans of one communicator together. Each comes twice, and the crash ring may tell it once more.
class HostSpans {
 public:
  /// One that has ended is kept only if it overlaps `window`.
  void add(const HostSpan& span, const Period& window);

  /// Records are missing, so a span that began before `before` may have ended unseen.
  void lose_sight(Time before);

  /// Forgets all but each thread's newest `kept`.
  void forget_old_spans(std::size_t kept);

  /// Adds them to the tracks of their threads.
  void move_to(std::vector<Track>& tracks, const Period& window);

 private:
  struct OfThread {
    std::vector<Span> ended;
    Span latest;  ///< Its beginning is 0 before the first.
    bool is_open = false;
  };

  std::map<ThreadId, OfThread> threads_;
};

/// Adds spans to a thread's track, which is made if need be.
void add_to_thread(std::vector<Track>& tracks, ThreadId thread, std::vector<Span> spans);

}  // namespace hccl_diag::collectives
