#include "actors/runtime/lane.hpp"

#include <new>

#include "actors/runtime/intake.hpp"
#include "actors/runtime/wait_limits.hpp"

namespace hccl_diag::runtime {
namespace {

/// An iterator from which the queue constructs slots that it leaves blank.
struct BlankSlots {
  Slot** address;

  Slot** operator*() const { return address; }
  BlankSlots& operator++() { return *this; }
  BlankSlots operator++(int) { return *this; }
};

}  // namespace

// Space comes back in whole blocks, so one block more than the capacity makes sure that the capacity always fits.
Lane::Queue::Queue(std::size_t capacity)
    : largest_message(std::max(capacity, Traits::BLOCK_SIZE)),
      slots(largest_message + closing_slots + Traits::BLOCK_SIZE),
      token(slots) {
  if (!token.valid()) throw std::bad_alloc();
}

[[gnu::flatten]] Slot* Lane::Queue::enqueue_block() noexcept {
  Slot* first = nullptr;
  Slot* last = nullptr;
  const auto enqueue = [&](Slot** address, std::size_t count) {
    return token.valid() && slots.try_enqueue_bulk(token, BlankSlots{address}, count);
  };
  const bool enqueued = enqueue(&first, 1) && enqueue(nullptr, block_slots - 2) && enqueue(&last, 1);
  // The queue keeps a block's slots side by side. If a later version does not, no lane opens.
  return enqueued && last == first + (block_slots - 1) ? first : nullptr;
}

void Lane::open(Intake& intake, std::shared_ptr<const void> source) {
  const Hold held = hold(0);
  if (intake_ == nullptr) {
    queue_ = std::make_unique<Queue>(intake.options().lane_capacity);
    block_ = queue_->enqueue_block();
    if (block_ == nullptr) throw std::bad_alloc();
    intake_ = &intake;
    station_ = &intake.next_station();
    next_ = station_->lanes;
    station_->lanes = this;
    collector_parked_ = &station_->parked;
  }
  source_ = std::move(source);
  dropped_ = 0;
  accepts_ = true;
  room_until_ = wake_mark(position());
  state_ = State::opening;
  station_->doorbell.ring();
}

Lane::Hold Lane::hold_to_close() {
  if (!await_flag()) return {*this, Hold::Access::none};
  return {*this, accepts_ ? Hold::Access::with_room : Hold::Access::without_room};
}

void Lane::close() {
  const Hold held = hold_to_close();
  if (!held || !std::exchange(accepts_, false)) return;
  room_until_ = 0;
  State opening = State::opening;
  if (!state_.compare_exchange_strong(opening, State::opening_and_closing)) state_ = State::closing;
  station_->doorbell.ring();
}

void Lane::abandon() {
  accepts_ = false;
  room_until_ = 0;
  collector_parked_ = &no_collector;
  state_ = State::abandoned;
  flag_ = false;
}

bool Lane::await_callers(const Intake& intake) {
  bool all_through = true;
  for (const Station& station : intake.stations()) {
    for (const Lane* lane = station.lanes; lane != nullptr; lane = lane->next_) {
      all_through &= !lane->flag_ || (!lane->jammed_ && await_other_caller([&] { return !lane->flag_; }));
    }
  }
  return all_through;
}

std::uint64_t Lane::total_posted(const Intake& intake) {
  std::uint64_t total = 0;
  for (const Station& station : intake.stations()) {
    for (const Lane* lane = station.lanes; lane != nullptr; lane = lane->next_) total += lane->written_;
  }
  return total;
}

// The first block was enqueued when the lane was first opened.
bool Lane::begin_block(std::uint64_t position) noexcept {
  if (position != 0) block_ = queue_->enqueue_block();
  return block_ != nullptr;
}

// A sudden burst can fill a lane within one pause of the collector. Woken when a quarter of the lane is left, the
// collector is at work before the caller has to wait or drop.
std::uint64_t Lane::wake_mark(std::uint64_t taken) const {
  const std::size_t capacity = intake_->options().lane_capacity;
  return taken + capacity - capacity / 4;
}

// The flag is put down while we ring or wait for room, so that it is never held for long.
Lane::Hold::Access Lane::hold_slowly(std::size_t slots, bool taken) {
  for (bool may_wait = true, has_rung = false;; taken = false) {
    if (!taken && !await_flag()) return Hold::Access::none;
    if (!accepts_ || slots > queue_->largest_message) return Hold::Access::without_room;

    const std::uint32_t news = intake_->room_news().value();
    const std::uint64_t taken_so_far = taken_;
    room_until_ = has_rung ? taken_so_far + intake_->options().lane_capacity : wake_mark(taken_so_far);
    if (position() + slots <= room_until_ || position() == taken_so_far) return Hold::Access::with_room;
    if (!may_wait) return Hold::Access::without_room;

    flag_.store(false, std::memory_order_release);
    station_->doorbell.ring();
    if (std::exchange(has_rung, true)) may_wait = intake_->wait_for_room(news);
  }
}

bool Lane::await_flag() {
  const auto try_take = [&] { return !flag_.load(std::memory_order_relaxed) && !flag_.exchange(true); };
  const bool taken = try_take() || (!jammed_ && await_other_caller(try_take));
  if (jammed_.load(std::memory_order_relaxed) == taken) jammed_ = !taken;
  return taken;
}

[[gnu::noinline]] void Lane::wake_collector_for_messages() noexcept {
  if (written_ != taken_ && station_->parked.exchange(false)) station_->doorbell.ring();
}

bool Lane::has_news() const {
  const State state = state_;
  return state != State::idle && (state != State::open || backlog() != 0 || dropped_ != dropped_as_told_);
}

void Lane::take(std::size_t slots, LaneBatch& batch) {
  State state = state_;
  const State announced = state == State::opening ? State::open : State::closing;
  batch.opened = state == State::opening || state == State::opening_and_closing;
  if (batch.opened && !state_.compare_exchange_strong(state, announced)) state_ = State::closing;
  batch.source = source_;

  batch.slots.resize(slots);
  batch.slots.resize(queue_->slots.try_dequeue_bulk_from_producer(queue_->token, batch.slots.data(), slots));
  while (!batch.slots.empty() && (batch.slots.back().tag & Slot::continues) != 0) {
    queue_->slots.try_dequeue_from_producer(queue_->token, batch.slots.emplace_back());
  }
  taken_ += batch.slots.size();

  batch.closed = state_ == State::closing && backlog() == 0;
  batch.dropped = dropped_as_told_ = dropped_;
  if (batch.closed) {
    source_.reset();
    state_ = State::idle;
  }
}

}  // namespace hccl_diag::runtime
