#include "actors/runtime/sweeper.hpp"

#include <algorithm>

#include "support/beat.hpp"

namespace hccl_diag::runtime {

void Sweeper::begin_sweep() {
  station_.doorbell.answer();
  if (station_.parked) station_.parked = false;
  flush_served_ = intake_.flushes_asked();
  next_lane_ = station_.lanes;
  fullest_ = 0;
}

bool Sweeper::has_more() {
  for (; lane_ == nullptr && next_lane_ != nullptr; next_lane_ = next_lane_->next_) {
    if (!next_lane_->has_news()) continue;
    lane_ = next_lane_;
    owed_ = lane_->backlog();
    fullest_ = std::max(fullest_, owed_);
    quiet_ = {};
  }
  return lane_ != nullptr;
}

void Sweeper::fill(LaneBatch& batch) {
  lane_->take(std::min(owed_, batch_slots), batch);
  owed_ -= std::min(owed_, batch.slots.size());
  if (owed_ == 0) lane_ = nullptr;
  // Waking a caller costs as much as a batch does, so it is done when there is room for a good run of calls.
  freed_ += batch.slots.size();
  if (lane_ == nullptr || freed_ >= intake_.options().lane_capacity / 4) {
    freed_ = 0;
    intake_.room_news().notify();
  }
}

std::optional<Intake::Barrier> Sweeper::take_barrier() {
  if (std::exchange(flush_sent_, flush_served_) == flush_served_) return std::nullopt;
  return Intake::Barrier{&intake_, &station_, flush_served_};
}

std::optional<Duration> Sweeper::end_sweep() {
  if (quiet_ >= quiet_before_parking && try_park()) return std::nullopt;
  pause_ = next_pause();
  quiet_ += pause_;
  return pause_;
}

TimePoint Sweeper::end_of_pause(TimePoint now) const {
  return pause_ == intake_.options().tick ? next_beat(now, pause_) : now + pause_;
}

// Waking up costs more than a few hundred messages do. So the pause is as long as the busiest lane, at its last rate,
// takes to fill an eighth.
Duration Sweeper::next_pause() const {
  constexpr Duration shortest = std::chrono::milliseconds(1);
  const IntakeOptions& options = intake_.options();
  if (fullest_ == 0) return options.tick;
  if (fullest_ > options.lane_capacity / 2) return Duration::zero();
  const Duration fitting = std::max(pause_, shortest) * options.lane_capacity / (8 * fullest_);
  return std::min(std::max(fitting, shortest), options.tick);
}

// A caller reads `parked` after it has taken its lane's flag. So either it sees us parked and rings, or we see its
// flag or its message here.
bool Sweeper::try_park() {
  station_.parked = true;
  for (const Lane* lane = station_.lanes; lane != nullptr; lane = lane->next_) {
    if (lane->flag_ || lane->has_news()) {
      station_.parked = false;
      return false;
    }
  }
  return true;
}

}  // namespace hccl_diag::runtime
