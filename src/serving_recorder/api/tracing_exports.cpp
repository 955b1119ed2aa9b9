// OpenTelemetry tracing, which the original library also offers. Here it is always off.

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

namespace hccl_diag::serving_recorder {

using OtlpTraceId = std::array<std::uint64_t, 2>;
using OtlpSpanId = std::uint64_t;

#pragma GCC visibility push(default)
extern "C" {

bool IsTraceEnable() { return false; }
void ResAddAttr(const char* /*key*/, const char* /*value*/) {}
void* NewSpanData(const char* /*name*/) { return nullptr; }
void SpanActivate(void* /*span*/, std::uint64_t /*start*/) {}
void SpanFillCtxData(void* /*span*/, OtlpTraceId /*trace*/, OtlpSpanId /*id*/, OtlpSpanId /*parent*/) {}
void SpanAddAttribute(void* /*span*/, const char* /*key*/, const char* /*value*/) {}
void SpanSetStatus(void* /*span*/, bool /*succeeded*/, const std::string& /*message*/) {}
void SpanEndAndFree(void* /*span*/, std::string&& /*module*/) {}

}  // extern "C"

/// No trace, no span, not sampled. It has a C name but a C++ result.
std::tuple<OtlpTraceId, OtlpSpanId, bool> parse_http_context(const std::string&,
                                                             const std::string&) asm("ParseHttpCtx");

std::tuple<OtlpTraceId, OtlpSpanId, bool> parse_http_context(const std::string& /*traceparent*/,
                                                             const std::string& /*b3*/) {
  return {};
}
#pragma GCC visibility pop

}  // namespace hccl_diag::serving_recorder
