#include "stack/card.hpp"

namespace simulated {

std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::uint64_t value = (first + 1) * odd;
  value = ((value ^ (value >> 32)) + second) * odd;
  value = (value ^ (value >> 29)) * odd;
  return value ^ (value >> 32);
}

Card& Card::get() {
  static Card* const card = new Card;
  return *card;
}

Stream* Card::add_stream() {
  const std::lock_guard lock(mutex_);
  streams_.emplace_back().queue = cluster_.add_queue(device);
  return &streams_.back();
}

std::vector<Stream*> Card::streams() {
  const std::lock_guard lock(mutex_);
  std::vector<Stream*> all;
  for (Stream& stream : streams_) all.push_back(&stream);
  return all;
}

void Card::submit(Stream& stream, const Work& work) {
  if (Graph* const graph = stream.capture) return graph->work.push_back(work);
  work(stream);
}

void Card::launch_kernel(Stream& stream, Nanos duration) {
  submit(stream, [this, duration](Stream& on) { push(on, {.duration = jittered(duration * settings.kernel_factor)}); });
}

void Card::launch_stall(Stream& stream) { push(stream, {.kind = Task::Kind::stall}); }

void Card::launch_failure(Stream& stream, int code) {
  failure_code_ = code;
  push(stream, {.kind = Task::Kind::fail});
}

void Card::launch_transfers(Stream& stream, const std::vector<Transfer>& transfers) {
  submit(stream, [this, transfers](Stream& on) {
    std::vector<MeetingId> meetings;
    for (const Transfer& transfer : transfers) {
      const Nanos duration = jittered(transfer.bytes * settings.link_factor / bytes_per_nanosecond);
      meetings.push_back(next_meeting(transfer.series, transfer.members));
      push(on, {.kind = Task::Kind::arrive, .meeting = meetings.back(), .duration = duration});
    }
    for (const MeetingId meeting : meetings) {
      push(on, {.kind = Task::Kind::await, .meeting = meeting, .duration = jittered(latency)});
    }
  });
}

Mark Card::launch_mark(Stream& stream) {
  const MeetingId meeting = cluster_.add_meeting(1);
  return {push(stream, {.kind = Task::Kind::arrive, .meeting = meeting}), meeting};
}

void Card::launch_wait(Stream& stream, const Mark& mark) {
  push(stream, {.kind = Task::Kind::await, .meeting = mark.meeting});
}

bool Card::wait(const Mark& mark, Nanos deadline) { return cluster_.wait(mark.ticket, deadline); }

Nanos Card::reached_at(const Mark& mark) {
  const Nanos time = cluster_.end_of(mark.meeting);
  return time <= now() ? time : never;
}

void Card::meet_on_host(std::uint64_t series, std::uint32_t members) {
  thread_local Stream own{.queue = cluster_.add_queue(device)};
  const MeetingId meeting = next_meeting(series, members);
  push(own, {.kind = Task::Kind::arrive, .meeting = meeting});
  cluster_.wait(push(own, {.kind = Task::Kind::await, .meeting = meeting}));
}

Nanos Card::on_own_clock(Nanos host_time) const {
  const auto uptime = static_cast<Nanos>(mix(device, 0) % 86'400'000'000'000);
  const Nanos drift_ppm = static_cast<Nanos>(mix(device, 1) % 101) - 50;
  const Nanos elapsed = host_time - cluster_.started();
  return uptime + elapsed + elapsed * drift_ppm / 1'000'000;
}

int Card::failure() const { return cluster_.has_failed(device) ? failure_code_.load() : 0; }

void Card::abort_tasks() {
  is_aborting = true;
  cluster_.abort(device);
}

Ticket Card::push(Stream& stream, const Task& task) { return cluster_.push(stream.queue, task, settings.queue_depth); }

MeetingId Card::next_meeting(std::uint64_t series, std::uint32_t members) {
  const std::lock_guard lock(mutex_);
  return cluster_.meeting_of(series, launched_[series]++, members);
}

Nanos Card::jittered(double duration) {
  const double draw = static_cast<double>(mix(mix(settings.seed, device), draws_++) % 2001) / 1000 - 1;
  return static_cast<Nanos>(duration * (1 + settings.jitter * draw));
}

}  // namespace simulated
