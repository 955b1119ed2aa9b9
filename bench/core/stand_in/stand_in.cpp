#include "bench/core/stand_in/stand_in.hpp"

#include <atomic>
#include <chrono>
#include <functional>
#include <string_view>

namespace hccl_diag::stand_in {
namespace {

std::atomic<Sink> current_sink = nullptr;
std::atomic<std::int32_t (*)()> registration_hook = nullptr;
std::atomic<profapi::CommandCallback*> registered_callback = nullptr;
std::atomic<std::uint64_t> accepted = 0;

std::int32_t report(profapi::Aging aging, const void* record, std::uint32_t size) {
  if (const Sink sink = current_sink.load(std::memory_order_acquire)) {
    if (const std::int32_t refusal = sink(aging, record, size)) return refusal;
  }
  accepted.store(accepted.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  return 0;
}

void send_command(std::uint32_t type, std::uint64_t mask) {
  profapi::Command command{.mask = mask, .type = type};
  registered_callback.load()(profapi::Command::switch_control, &command, sizeof command);
}

std::uint64_t read_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t count;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

}  // namespace

void set_sink(Sink sink) { current_sink = sink; }
void on_registration(std::int32_t (*hook)()) { registration_hook = hook; }
void start(std::uint64_t mask) { send_command(profapi::Command::start, mask); }
void stop() { send_command(profapi::Command::stop, 0); }
std::uint64_t records_accepted() { return accepted; }
std::uint64_t ticks() { return read_counter(); }

extern "C" {

std::int32_t MsprofRegisterCallback(std::uint32_t, profapi::CommandCallback* callback) {
  registered_callback = callback;
  return registration_hook == nullptr ? 0 : registration_hook.load()();
}

std::int32_t MsprofRegTypeInfo(std::uint16_t, std::uint32_t, const char*) { return 0; }

std::int32_t MsprofReportApi(profapi::Aging aging, const profapi::ApiRecord* record) {
  return report(aging, record, sizeof *record);
}

std::int32_t MsprofReportCompactInfo(profapi::Aging aging, const void* record, std::uint32_t size) {
  return report(aging, record, size);
}

std::int32_t MsprofReportAdditionalInfo(profapi::Aging aging, const void* record, std::uint32_t size) {
  return report(aging, record, size);
}

std::uint64_t MsprofStr2Id(const char* text, std::size_t size) { return std::hash<std::string_view>()({text, size}); }

std::uint64_t MsprofSysCycleTime() { return read_counter(); }

}  // extern "C"

}  // namespace hccl_diag::stand_in
