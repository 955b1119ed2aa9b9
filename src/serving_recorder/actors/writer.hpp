#pragma once

#include <cstdint>
#include <memory>
#include <variant>

#include "actors/runtime/batch_pool.hpp"
#include "actors/runtime/intake.hpp"
#include "actors/runtime/lane.hpp"
#include "serving_recorder/actors/log.hpp"
#include "serving_recorder/actors/shared_state.hpp"

namespace hccl_diag::serving_recorder {

using WriterMessage = std::variant<runtime::Lease<runtime::LaneBatch>, runtime::Intake::Barrier>;

/// The actor that owns the database. A recording is one source of the lane, its `Session`: the source's first batch
/// opens the file and its last closes it. Rows that cannot be written are counted with those that the lane dropped.
class Writer {
 public:
  Writer(const MetaList& meta, service_db::ProcessIdentity process, std::atomic<std::uint64_t>& progress, Log log);

  void on(runtime::Lease<runtime::LaneBatch> batch);
  void on(runtime::Intake::Barrier barrier);

  /// Commits, so that a process that is killed loses only what was still in the lane.
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  void open(const Session& session);
  void add_rows(const runtime::LaneBatch& batch);
  void commit();
  void close();
  void attempt(const std::function<void()>& work);

  const MetaList& meta_;
  service_db::ProcessIdentity process_;
  std::atomic<std::uint64_t>& progress_;
  Log log_;

  /// The counts of the current recording.
  struct Tally {
    std::uint64_t dropped = 0;
    std::uint64_t unwritten = 0;
    std::uint64_t uncommitted = 0;
    bool has_news = true;
    bool has_failed = false;
    const void* meta_version = nullptr;
  };
  std::unique_ptr<service_db::ServiceDatabase> database_;
  Tally tally_;
};

}  // namespace hccl_diag::serving_recorder
