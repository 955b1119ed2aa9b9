// The coroutines that feed actors. They hold no logic. Asio is slow to compile: include this only where a pipeline
// is wired up.
//
// gcc 12 miscompiles aggregates and capturing lambdas that are created inside a co_await expression, and no compiler
// aligns a Slot in a coroutine frame. So the work is done in plain functions, and only named values are awaited.
#pragma once

#include <utility>  // Asio 1.22's awaitable.hpp uses it without including it.
// clang-format off
#include <asio/awaitable.hpp>
// clang-format on
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <variant>

#include "actors/runtime/batch_pool.hpp"
#include "actors/runtime/faults.hpp"
#include "actors/runtime/mailbox.hpp"
#include "actors/runtime/sweeper.hpp"
#include "actors/runtime/thread_pool.hpp"

namespace hccl_diag::runtime {

template <class Handler>
class SuspendedCoroutine final : public Doorbell::Sleeper {
 public:
  explicit SuspendedCoroutine(Handler handler) : handler_(std::move(handler)) {}
  void wake() override { asio::post(std::move(handler_)); }

 private:
  Handler handler_;
};

struct SleepOn {
  template <class Handler>
  void operator()(Handler handler, Doorbell* doorbell) const {
    doorbell->sleep(std::make_unique<SuspendedCoroutine<Handler>>(std::move(handler)));
  }
};

/// Ends when the doorbell rings. If it has rung already, other actors on this thread get a turn first.
inline asio::awaitable<void> next_ring(Doorbell& doorbell) {
  return asio::async_initiate<const asio::use_awaitable_t<>&, void()>(SleepOn(), asio::use_awaitable, &doorbell);
}

/// Rings a doorbell at a set time.
class Alarm {
 public:
  Alarm(const asio::any_io_executor& executor, Doorbell& doorbell) : timer_(executor), doorbell_(doorbell) {}

  void set(TimePoint time) {
    if (time == never || std::exchange(time_, time) == time) return;
    timer_.expires_at(time);
    timer_.async_wait([&doorbell = doorbell_](const asio::error_code& cancelled) {
      if (!cancelled) doorbell.ring();
    });
  }

 private:
  asio::steady_timer timer_;
  Doorbell& doorbell_;
  TimePoint time_ = never;
};

/// Hands the actor what is in its mailbox, up to a number that leaves its neighbours a turn.
template <class Actor, class Message>
void handle_messages(Actor& actor, Mailbox<Message>& inbox) {
  inbox.doorbell().answer();
  for (std::size_t handled = 0; handled < 2 * batches_per_pool; ++handled) {
    Message message;
    if (!inbox.try_receive(message)) return;
    contain_faults([&] { std::visit([&](auto& content) { actor.on(std::move(content)); }, message); });
  }
  inbox.doorbell().ring();
}

/// Runs an actor for ever. `Message` is a variant, and the actor has an `on` for each alternative. If it also has
/// `TimePoint tick(TimePoint now)`, that is called after messages and at the time that it last returned.
template <class Actor, class Message>
asio::awaitable<void> run_actor(Actor actor, Mailbox<Message>& inbox) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  Alarm alarm(executor, inbox.doorbell());
  for (;;) {
    handle_messages(actor, inbox);
    if constexpr (requires(TimePoint now) { actor.tick(now); }) {
      contain_faults([&] { alarm.set(actor.tick(Clock::now())); });
    }
    co_await next_ring(inbox.doorbell());
  }
}

template <class Batch, class Router>
void route_next_batch(Sweeper& sweeper, BatchPool<Batch>& pool, Router& router) {
  contain_faults([&] {
    Lease<Batch> batch = pool.try_take();
    sweeper.fill(*batch);
    router.on(std::move(batch));
  });
}

/// Runs a collector for ever. `Batch` derives from LaneBatch. The router has `on(Lease<Batch>)`, and
/// `on(Intake::Barrier)`, which must reach the last actor.
template <class Batch, class Router>
asio::awaitable<void> run_collector(Sweeper sweeper, BatchPool<Batch>& pool, Router router) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  Alarm alarm(executor, sweeper.doorbell());
  for (;;) {
    for (sweeper.begin_sweep(); sweeper.has_more(); route_next_batch(sweeper, pool, router)) {
      for (pool.doorbell().answer(); !pool.has_any(); pool.doorbell().answer()) co_await next_ring(pool.doorbell());
    }
    if (const std::optional<Intake::Barrier> barrier = sweeper.take_barrier()) {
      for (pool.doorbell().answer(); !pool.has_all(); pool.doorbell().answer()) co_await next_ring(pool.doorbell());
      router.on(*barrier);
    }
    const std::optional<Duration> pause = sweeper.end_sweep();
    if (pause == Duration::zero()) {
      sweeper.doorbell().ring();
    } else if (pause) {
      alarm.set(sweeper.end_of_pause(Clock::now()));
    }
    co_await next_ring(sweeper.doorbell());
  }
}

inline void spawn(asio::io_context& context, asio::awaitable<void> loop) {
  asio::co_spawn(context, std::move(loop), asio::detached);
}

}  // namespace hccl_diag::runtime
