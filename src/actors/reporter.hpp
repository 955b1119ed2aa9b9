#pragma once

#include <atomic>
#include <memory>
#include <variant>
#include <vector>

#include "actors/batch.hpp"
#include "actors/runtime/intake.hpp"
#include "actors/runtime/mailbox.hpp"
#include "backends/backend.hpp"
#include "events/loss_counters.hpp"

namespace hccl_diag::actors {

struct AttachBackend {
  std::unique_ptr<Backend> backend;
};

/// Answers whoever sent the messages before it.
struct Acknowledge {
  std::uint64_t request = 0;
};

using ReporterMessage =
    std::variant<BatchLease, runtime::Intake::Barrier, AttachBackend, ProfilerStart, Samples, Exit, Acknowledge>;
using ReporterHandle = runtime::Sender<ReporterMessage>;

/// Barriers and requests can pile up only at a reporter that has stalled. They leave room for every batch there is.
inline constexpr std::size_t reporter_capacity = 4096;
inline constexpr std::size_t room_for_batches = 1024;

/// What the job's threads may read of the reporter's state.
struct ReporterStatus {
  std::atomic<std::uint64_t> slots_reported = 0;
  std::atomic<std::uint64_t> acknowledged = 0;
};

/// The one actor that owns the backends.
class Reporter {
 public:
  Reporter(runtime::Intake& intake, ReporterStatus& status, LossCounters& loss)
      : intake_(intake), status_(status), loss_(loss) {}

  void on(BatchLease batch);
  void on(runtime::Intake::Barrier barrier);
  void on(AttachBackend attach) { backends_.push_back(std::move(attach.backend)); }
  void on(ProfilerStart start);
  void on(const Samples& samples);
  void on(Exit exit);
  void on(Acknowledge acknowledge);
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  /// A fault in one backend does not keep the others from their turn. Returns whether there was none.
  bool for_each_backend(auto&& action);

  runtime::Intake& intake_;
  ReporterStatus& status_;
  LossCounters& loss_;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<std::unique_ptr<Backend>> finished_;
};

}  // namespace hccl_diag::actors
