#include "serving_recorder/actors/writer.hpp"

#include <utility>

#include "serving_recorder/actors/fork_guard.hpp"
#include "serving_recorder/actors/row_message.hpp"
#include "support/text.hpp"

namespace hccl_diag::serving_recorder {

Writer::Writer(const MetaList& meta, service_db::ProcessIdentity process, std::atomic<std::uint64_t>& progress, Log log)
    : meta_(meta), process_(std::move(process)), progress_(progress), log_(std::move(log)) {}

void Writer::on(runtime::Lease<runtime::LaneBatch> batch) {
  const ForkGuard guard;
  if (batch->opened) open(*static_cast<const Session*>(batch->source.get()));
  tally_.dropped = batch->dropped;
  tally_.has_news = true;
  add_rows(*batch);
  if (batch->closed) close();
  ++progress_;
}

void Writer::on(runtime::Intake::Barrier barrier) {
  tick({});
  barrier.complete();
}

runtime::TimePoint Writer::tick(runtime::TimePoint /*now*/) {
  const ForkGuard guard;
  commit();
  return runtime::never;
}

void Writer::open(const Session& session) {
  tally_ = {};
  attempt([&] {
    database_ = std::make_unique<service_db::ServiceDatabase>(session.directory + "Trace_Service", process_);
  });
}

void Writer::add_rows(const runtime::LaneBatch& batch) {
  RowMessages::for_each(batch.slots, [&](const RowMessage& message, std::string_view payload) {
    ++(database_ ? tally_.uncommitted : tally_.unwritten);
    if (database_) attempt([&] { database_->add(message.with_payload(payload)); });
  });
}

void Writer::commit() {
  const void* const meta_version = meta_.version();
  if (!database_ || (!tally_.has_news && meta_version == tally_.meta_version)) return;
  attempt([&] {
    database_->commit(meta_.current(), tally_.dropped + tally_.unwritten);
    tally_.uncommitted = 0;
    tally_.has_news = false;
    tally_.meta_version = meta_version;
  });
}

void Writer::close() {
  commit();
  // If that failed for want of space, there may still be room for the count of what it lost.
  commit();
  database_.reset();
  if (const std::uint64_t lost = tally_.dropped + tally_.unwritten; lost != 0) {
    log_.error(
        text("the serving profile lost {} events: {} did not fit the lane (see HCCL_DIAG_LANE_CAPACITY and "
             "HCCL_DIAG_ON_FULL) and {} could not be written",
             lost, tally_.dropped, tally_.unwritten));
  }
}

void Writer::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (database_) database_->roll_back();
    tally_.unwritten += std::exchange(tally_.uncommitted, 0);
    if (!std::exchange(tally_.has_failed, true)) log_.error(text("{}; serving events are being lost", error.what()));
  }
}

}  // namespace hccl_diag::serving_recorder
