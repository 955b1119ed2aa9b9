#include <mutex>

#include "actors/comm_tracker.hpp"
#include "backends/profapi/profapi_backend.hpp"
#include "bench/core/peers/contender.hpp"
#include "bench/core/stand_in/stand_in.hpp"

namespace hccl_diag::bench {
namespace {

profapi::Library loaded_profiler() {
  std::string problem;
  return profapi::Library::load(problem).value();
}

/// Our own tracker and encoder, run on the caller's thread under a mutex. It makes the same records, so it shows what
/// the actors take off that thread. It is not HCCL's implementation.
class SynchronousReporter final : public Contender {
 public:
  SynchronousReporter() {
    batch_.source = comm_;
    batch_.clear_results();
    const Switches all_on{.groups = groups_of(stand_in::all_switches, SwitchTable::source)};
    handle(actors::Stamp{.switches = all_on, .thread = 1});
  }

  void add_task(const HcclDiagTask& task) override {
    handle(actors::TaskAdded{task.begin, stand_in::ticks(), task.source, task.destination, task.bytes, task.notify,
                             task.stream, task.id, TaskType{task.type}, Link{task.link}, 0, task.peer});
  }

  bool has_ops() const override { return true; }

  void begin_op() override {
    handle(actors::OpBegun::of({.id = OpId::collective(++ops_), .begin = stand_in::ticks(), .kind = OpKind::all_reduce},
                               true));
  }

  void end_op() override {
    handle(actors::KernelLaunched{
        .end = stand_in::ticks(), .name = names_.intern("HcclLaunchAicpuKernel"), .has_ids = true});
    handle(actors::OpReported{.end = stand_in::ticks()});
  }

 private:
  void handle(const auto& call) {
    const std::lock_guard lock(mutex_);
    batch_.slots.clear();
    actors::Calls::post(batch_.slots, call);
    tracker_.track(batch_);
    if (batch_.records.front().empty()) return;
    backend_.deliver({.comm = comm_, .records = batch_.records});
    batch_.clear_results();
  }

  std::mutex mutex_;
  std::shared_ptr<const CommInfo> comm_ = std::make_shared<const CommInfo>(CommInfo{.id = 1, .name = "peers"});
  std::uint64_t ops_ = 0;
  NameTable names_;
  profapi::Gate gate_;
  LossCounters loss_;
  std::atomic<std::uint64_t> progress_ = 0;
  actors::Batch batch_;
  actors::CommTracker tracker_{true, SwitchTable::source};
  profapi::ProfapiBackend backend_{loaded_profiler(), {names_, gate_, loss_, progress_}, 0};
};

}  // namespace

std::unique_ptr<Contender> make_synchronous_reporter() { return std::make_unique<SynchronousReporter>(); }

}  // namespace hccl_diag::bench
