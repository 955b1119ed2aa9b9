#include "bench/core/stress/callers.hpp"

#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"

namespace hccl_diag::bench::stress {
namespace {

thread_local std::uint32_t last_task_of_thread = 0;

}  // namespace

Callers::Callers() {
  HcclDiagRuntime runtime = HCCL_DIAG_RUNTIME_INIT;
  runtime.last_task = [](std::uint32_t* task, std::uint32_t*) {
    *task = last_task_of_thread;
    return 0;
  };
  expect_success(hccl_diag_set_runtime(&runtime));
  for (Seat& seat : seats_) create(seat);
}

void Callers::make_some_calls(std::mt19937_64& random) {
  // Half of the calls go to a few communicators, so that threads meet on them and their lanes fill.
  Seat& seat = seats_[random() % (random() % 2 == 0 ? 3 : seats_.size())];
  const std::uint64_t count = 1 + random() % 64;
  for (std::uint64_t call = 0; call < count; ++call) {
    std::unique_lock lock(seat.mutex);
    if (random() % 8 != 0) {
      make_next_call(seat, random);
      continue;
    }
    // This call races with the others, and with the communicator's destruction.
    HcclComm handle = seat.handle;
    History& history = *seat.history;
    lock.unlock();
    if (hccl_diag_step(handle, call) == HCCL_SUCCESS) ++history.steps;
  }
  calls_made_ += count;
}

void Callers::flip_switches(void (*before_start)(), void (*after_stop)()) {
  if (phase_++ % 4 == 0) {
    before_start();
    stand_in::start();
  } else {
    stand_in::stop();
    after_stop();
  }
  ++phase_;
}

void Callers::destroy_all() {
  for (Seat& seat : seats_) destroy(seat);
}

void Callers::log_call(Seat& seat, CallKind kind, auto&& call) {
  const auto serial = static_cast<std::uint32_t>(seat.history->calls.size());
  const std::uint64_t phase = phase_;
  expect_success(call(serial, label(seat.index, serial)));
  const bool is_settled = phase_ == phase && phase % 2 == 0;
  seat.history->calls.push_back({kind, !is_settled      ? Profiling::either
                                       : phase % 4 == 2 ? Profiling::on
                                                        : Profiling::off});
}

void Callers::create(Seat& seat) {
  {
    const std::lock_guard lock(histories_mutex_);
    seat.index = histories_.size();
    seat.history = &histories_.emplace_back();
  }
  seat.history->in_graph = seat.index % 16 == 5;
  seat.name = std::to_string(seat.index);
  seat.op_is_open = false;

  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.name = seat.name.c_str();
  description.device = static_cast<std::uint32_t>(seat.index % 65);
  HcclComm handle = nullptr;
  expect_success(hccl_diag_comm_create(&description, &handle));
  seat.handle = handle;
}

void Callers::destroy(Seat& seat) {
  log_call(seat, CallKind::destruction,
           [&](std::uint32_t, std::uint64_t) { return hccl_diag_comm_destroy(seat.handle); });
}

void Callers::make_next_call(Seat& seat, std::mt19937_64& random) {
  if (random() % 20'000 == 0) {
    destroy(seat);
    create(seat);
  } else if (!seat.op_is_open) {
    log_call(seat, CallKind::registration, [&](std::uint32_t serial, std::uint64_t) {
      HcclDfxOpInfo info{
          .opMode = seat.history->in_graph ? 2U : 1U, .opType = HCCL_DIAG_ALL_REDUCE, .dataCount = serial};
      return HcclDfxRegOpInfoByCommId(seat.name.data(), &info);
    });
    seat.op_is_open = true;
    seat.tasks_left = static_cast<std::uint32_t>(random() % 32);
  } else if (seat.tasks_left == 0) {
    log_call(seat, CallKind::report, [&](std::uint32_t serial, std::uint64_t time) {
      seat.history->report_of_op.push_back(serial);
      return HcclProfilingReportOp(seat.handle, time);
    });
    seat.op_is_open = false;
  } else if (--seat.tasks_left % 16 == 0) {
    log_call(seat, CallKind::kernel, [&](std::uint32_t serial, std::uint64_t time) {
      static char name[] = "kernel";
      last_task_of_thread = serial;
      return HcclReportAicpuKernel(seat.handle, time, name);
    });
  } else {
    log_call(seat, CallKind::task, [&](std::uint32_t serial, std::uint64_t time) {
      HcclDiagTask task = HCCL_DIAG_TASK_INIT;
      task.stream = serial % 4;
      task.id = serial;
      task.begin = task.end = time;
      return hccl_diag_add_task(seat.handle, &task);
    });
  }
}

}  // namespace hccl_diag::bench::stress
