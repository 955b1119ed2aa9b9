#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <stdexcept>

#include "bench/core/program/commands.hpp"
#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"
#include "support/text.hpp"

namespace hccl_diag::bench {

/// Its name lets callgrind count the timed region alone.
[[gnu::noinline]] void issue_timed_ops(StandardOps& comm, std::uint64_t count) {
  while (count-- != 0) comm.issue();
}

int time_standard_ops(const Options& options) {
  constexpr std::uint64_t ops_between_flushes = 256;
  const auto ops = static_cast<std::uint64_t>(options.number("ops", 100'000));
  const auto devices = static_cast<std::uint32_t>(std::clamp(options.number("devices", 1), 1.0, 1000.0));

  std::deque<StandardOps> comms;
  for (std::uint32_t device = 0; device < devices; ++device) comms.emplace_back(text("bench_group_{}", device), device);
  stand_in::start();
  comms.front().touch_streams(static_cast<std::uint32_t>(options.number("idle-streams", 0)));
  expect_success(hccl_diag_flush());
  const std::uint64_t records_before = stand_in::records_accepted();

  std::chrono::duration<double, std::nano> timed{};
  for (std::uint64_t done = 0; done < ops; done += ops_between_flushes) {
    StandardOps& comm = comms[done / ops_between_flushes % devices];
    const auto begin = std::chrono::steady_clock::now();
    issue_timed_ops(comm, std::min(ops_between_flushes, ops - done));
    timed += std::chrono::steady_clock::now() - begin;
    expect_success(hccl_diag_flush());
  }
  stand_in::stop();

  const std::uint64_t records = stand_in::records_accepted() - records_before;
  std::puts(text("{:.1f} ns per op; {} ops, {} records, {} calls dropped",
                 timed.count() / static_cast<double>(std::max<std::uint64_t>(ops, 1)), ops, records,
                 current_loss().dropped_calls)
                .c_str());
  return records >= ops * StandardOps::records_per_op ? 0 : 1;
}

}  // namespace hccl_diag::bench
