#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "backends/backend.hpp"
#include "backends/capture/writer/capture_writer.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "backends/capture/writer/level_control.hpp"

namespace hccl_diag::capture {

/// Feeds a CaptureWriter and decides when it commits.
class CaptureBackend final : public Backend {
 public:
  /// With the collector's tick, this keeps what a crash can lose under 200 ms on a sound local disk.
  static constexpr std::chrono::milliseconds commit_period{80};
  /// A file server may have thousands of ranks to serve, and the job's own data too.
  static constexpr std::chrono::milliseconds remote_commit_period{960};
  static constexpr std::chrono::milliseconds sign_of_life_period{500};
  static constexpr std::chrono::seconds heartbeat_period{2};

  /// `ring` may be null. It is removed once the exit mark is on disk, or if nothing ever could be.
  CaptureBackend(const CaptureWriter::Options& options, LossCounters& loss, CrashRing* ring);

  void note_level(const LevelChange& change) { writer_.set_level(change); }

  /// From the next tick on, calls `set_level` with each change that `control` asks for, and notes it in the capture.
  void obey(LevelControl control, std::function<void(CaptureLevel)> set_level);

  std::uint64_t events_settled() const { return writer_.events_settled(); }

  void deliver(const Delivery& delivery) override;
  void deliver_samples(const Samples& samples) override { writer_.write(samples); }
  void flush() override;
  TimePoint tick(TimePoint now) override;
  void finish(const Exit& exit) override;

 private:
  TimePoint follow_control(TimePoint now);
  void commit();
  void note_alive();

  CaptureWriter writer_;
  std::function<Anchor()> anchor_;
  CrashRing* ring_;
  std::optional<LevelControl> control_;
  std::function<void(CaptureLevel)> set_level_;
  bool has_written_ = false;
  TimePoint earliest_commit_ = TimePoint::min();
  TimePoint heartbeat_due_ = TimePoint::min();
  TimePoint sign_of_life_due_ = TimePoint::min();
};

}  // namespace hccl_diag::capture
