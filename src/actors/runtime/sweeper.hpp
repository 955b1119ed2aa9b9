#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "actors/runtime/intake.hpp"
#include "actors/runtime/lane.hpp"

namespace hccl_diag::runtime {

/// A collector's logic: which lane to take from next, and how long to pause. A sweep takes what each lane holds when
/// its turn comes, and no more, so it ends however fast callers post.
class Sweeper {
 public:
  static constexpr std::size_t batch_slots = 256;
  static constexpr Duration quiet_before_parking = std::chrono::milliseconds(200);

  Sweeper(Intake& intake, std::size_t collector) : intake_(intake), station_(intake.station(collector)) {}

  void begin_sweep();
  bool has_more();

  /// Only after `has_more` returned true.
  void fill(LaneBatch& batch);

  /// If this sweep serves a flush: the barrier to send once all its batches are back.
  std::optional<Intake::Barrier> take_barrier();

  /// The pause before the next sweep. Empty once it has parked: then a caller will ring.
  std::optional<Duration> end_sweep();

  /// When that pause ends. The longest ends on its beat; a shorter one was fitted to a rate, and must be kept exactly.
  TimePoint end_of_pause(TimePoint now) const;

  Doorbell& doorbell() { return station_.doorbell; }

 private:
  Duration next_pause() const;
  bool try_park();

  Intake& intake_;
  Station& station_;
  Lane* next_lane_ = nullptr;
  Lane* lane_ = nullptr;   ///< The one being taken from.
  std::size_t owed_ = 0;   ///< What is left of its turn.
  std::size_t freed_ = 0;  ///< The slots taken since callers were last told of room.
  std::size_t fullest_ = 0;
  std::uint64_t flush_served_ = 0;
  std::uint64_t flush_sent_ = 0;
  Duration pause_{};  ///< The pause that preceded this sweep.
  Duration quiet_{};
};

}  // namespace hccl_diag::runtime
