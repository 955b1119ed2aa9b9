#include "bench/core/peers/contender.hpp"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/core/peers/lttng_event.h"

namespace hccl_diag::bench {
namespace {

class Tracepoint final : public Contender {
 public:
  void add_task(const HcclDiagTask& task) override { lttng_ust_tracepoint(hccl_diag_bench, task, &task.begin); }
};

}  // namespace

std::unique_ptr<Contender> make_lttng() {
  return lttng_ust_tracepoint_enabled(hccl_diag_bench, task) ? std::make_unique<Tracepoint>() : nullptr;
}

}  // namespace hccl_diag::bench
