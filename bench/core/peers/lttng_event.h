/* LTTng-UST reads this file several times to generate the probe. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER hccl_diag_bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "bench/core/peers/lttng_event.h"

#if !defined(HCCL_DIAG_BENCH_LTTNG_EVENT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define HCCL_DIAG_BENCH_LTTNG_EVENT_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* Seven words in one copy; LTTng adds the time. */
LTTNG_UST_TRACEPOINT_EVENT(hccl_diag_bench, task, LTTNG_UST_TP_ARGS(const uint64_t*, words),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_array(uint64_t, words, words, 7)))

#endif

#include <lttng/tracepoint-event.h>
