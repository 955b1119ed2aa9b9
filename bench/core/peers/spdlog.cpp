#include <spdlog/async.h>
#include <spdlog/sinks/null_sink.h>

#include "bench/core/peers/contender.hpp"

namespace hccl_diag::bench {
namespace {

/// It formats on the caller's thread, so it is given only four of the task's numbers.
class AsyncLogger final : public Contender {
 public:
  void add_task(const HcclDiagTask& task) override {
    logger_->info("{} {} {} {}", task.stream, task.id, task.bytes, task.peer);
  }

  void settle() override {
    while (spdlog::thread_pool()->queue_size() != 0) std::this_thread::yield();
  }

 private:
  std::shared_ptr<spdlog::logger> logger_ = spdlog::create_async<spdlog::sinks::null_sink_st>("peers");
};

}  // namespace

std::unique_ptr<Contender> make_spdlog() { return std::make_unique<AsyncLogger>(); }

}  // namespace hccl_diag::bench
