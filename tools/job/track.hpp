// What a rank's host threads and card streams did besides communicating. Their calls are in `Membership`, and name
// their track by `Shape::thread` and `Shape::stream`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag::collectives {

/// Where a time was taken. A host runs ahead of its card, so the three can lie far apart for one op.
enum class TakenAt : std::uint8_t {
  launch,  ///< The host handed the work over. That says nothing of when it ran.
  host,    ///< The host itself did the work, or saw it end.
  card,    ///< The card stamped it. The reader has converted it to the host's clock.
};

enum class SpanKind : std::uint8_t {
  compute,             ///< A kernel on the card, or an operator on the host of a rank without a card.
  copy,                ///< The card moves or sets its own memory.
  card_wait,           ///< A host thread waits for its own card.
  unseen_wait,         ///< The rank waits for something that the data does not show.
  graph_replay,        ///< A host thread launches a captured graph, whose ops make no calls.
  garbage_collection,  ///< Python's collector runs.
  host_work,           ///< A named range on a host thread.
};

struct Span {
  Time begin = 0;
  Time end = 0;                ///< 0 while it lasts.
  Time launched = 0;           ///< For work on the card, when the host launched it. 0 if unknown.
  NameId name = NameId::none;  ///< `RankRecord::name` turns it into text.
  SpanKind kind = SpanKind::compute;
  TakenAt taken_at = TakenAt::card;
  /// A reader short of memory merges neighbours into one span without a name. This much of it, in parts of
  /// `UINT16_MAX`, lies between them.
  std::uint16_t idle_share = 0;

  /// The fraction of its length that is work.
  double density() const { return 1 - static_cast<double>(idle_share) / UINT16_MAX; }

  bool operator==(const Span&) const = default;
};

/// The runs of one kernel, in nanoseconds.
struct KernelTotal {
  std::uint64_t count = 0;
  Time time = 0;
  Time shortest = UINT64_MAX;
  Time longest = 0;

  static KernelTotal of_one(Time duration) { return {1, duration, duration, duration}; }
  KernelTotal& operator+=(const KernelTotal& other) {
    return *this = {count + other.count, time + other.time, std::min(shortest, other.shortest),
                    std::max(longest, other.longest)};
  }
};

/// A host thread, or a stream of the rank's card.
struct Track {
  enum class Kind : std::uint8_t { thread, stream };

  Kind kind = Kind::thread;
  std::uint32_t id = 0;     ///< A `ThreadId`, or a value of `Shape::stream`.
  std::vector<Span> spans;  ///< Sorted by their beginning.
  /// The totals of kernels that no longer have a span of their own.
  std::vector<std::pair<NameId, KernelTotal>> merged_kernels;
};

}  // namespace hccl_diag::collectives
