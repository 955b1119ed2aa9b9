// The calls with which a serving framework records. Callers filter by level and domain; these record what they get.

#include <algorithm>
#include <cstdint>
#include <ctime>

#include "actors/runtime/faults.hpp"
#include "serving_recorder/api/process_state.hpp"

namespace hccl_diag::serving_recorder {
namespace {

using service_db::RowKind;

std::int64_t wall_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

constexpr std::uint64_t no_span = 0;

/// A span's handle is its start time, so it needs no storage and may end on any thread, however late.
void record(RowKind kind, const char* name, const char* domain, const char* attributes, std::uint64_t span) noexcept {
  const std::int64_t now = wall_nanoseconds();
  if (!shared_state().is_recording()) return;
  const bool has_start = span != no_span && span <= static_cast<std::uint64_t>(now);
  runtime::contain_faults([&] {
    running_recorder()->post({kind, has_start ? static_cast<std::int64_t>(span) : now, now, calling_thread_id(),
                              or_empty(name), or_empty(domain), or_empty(attributes)});
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

bool IsEnable(std::uint32_t level) { return shared_state().level.load(std::memory_order_relaxed) >= level; }

bool IsValidDomain(const char* domain) {
  const std::set<std::string>& domains = current_session().settings.domains;
  // A look-up would allocate a string.
  return domains.empty() || std::ranges::count(domains, or_empty(domain)) != 0;
}

std::uint64_t StartSpan() { return static_cast<std::uint64_t>(wall_nanoseconds()); }

std::uint64_t StartSpanWithName(const char* /*name*/) { return static_cast<std::uint64_t>(wall_nanoseconds()); }

void SpanEndEx(const char* name, const char* domain, const char* json, std::uint64_t span) {
  record(RowKind::slice, name, domain, json, span);
}

void MarkEventEx(const char* name, const char* domain, const char* json) {
  record(RowKind::slice, name, domain, json, no_span);
}

void MarkSpanAttr(const char* message, std::uint64_t span) {
  if (message != nullptr) record(RowKind::mstx_span, nullptr, nullptr, message, span);
}

void MarkEvent(const char* message) {
  if (message != nullptr) record(RowKind::mstx_instant, nullptr, nullptr, message, no_span);
}

void EndSpan(std::uint64_t /*span*/) {}

void AddMetaInfo(const char* key, const char* value) {
  if (key == nullptr) return;
  runtime::contain_faults([&] {
    if (shared_state().meta.add(key, or_empty(value)) && shared_state().is_recording()) running_recorder()->wake();
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace hccl_diag::serving_recorder
