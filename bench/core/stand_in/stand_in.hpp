// A libprofapi.so for benchmarks and fault tests. It counts records and discards them, or hands them to a sink.
#pragma once

#include <cstdint>

#include "backends/profapi/wire/envelopes.hpp"

namespace hccl_diag::stand_in {

inline constexpr std::uint64_t all_switches = 0x2803;

/// Gets the start of any envelope, of which only an ApiRecord has `begin`, `end` and `item`. Returns 0 to accept it.
using Sink = std::int32_t (*)(profapi::Aging aging, const void* record, std::uint32_t size);

void set_sink(Sink sink);

/// Runs inside MsprofRegisterCallback, once the callback is known. Returns that function's result.
void on_registration(std::int32_t (*hook)());

/// Call the registered callback, as msprof does.
void start(std::uint64_t mask = all_switches);
void stop();

std::uint64_t records_accepted();

/// Its clock: the processor's counter, as the real library's is while profiling.
std::uint64_t ticks();

}  // namespace hccl_diag::stand_in
