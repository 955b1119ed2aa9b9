#include "backends/capture/writer/capture_writer.hpp"

#include <cerrno>

#include "backends/capture/format/file_names.hpp"
#include "support/text.hpp"

namespace hccl_diag::capture {

CaptureWriter::CaptureWriter(Options options, LossCounters& loss)
    : options_(std::move(options)),
      loss_(loss),
      segments_(options_.directory, file_stem(options_.process), options_.max_bytes),
      chunk_(options_.dictionaries) {}

void CaptureWriter::open(std::shared_ptr<const CommInfo> comm) {
  const CommId id = comm->id;
  append_progress(comms_[id] = {.info = std::move(comm)});
}

void CaptureWriter::write(CommId id, std::span<const Event> events) {
  OpenComm& comm = comms_.at(id);
  const std::uint64_t budget = segments_.chunk_budget();
  while (!events.empty()) {
    restate_if_due();
    chunk_.select(*comm.info);
    std::size_t taken = 0;
    do {
      if (const Op* op = std::get_if<Op>(&events[taken])) {
        (op->id.is_point_to_point() ? comm.progress.point_to_point : comm.progress.collectives) = op->id.number();
      } else if (const CardNote* note = std::get_if<CardNote>(&events[taken])) {
        comm.notes[note->kind] = *note;
      }
      std::visit([&](const auto& record) { chunk_.append(record); }, events[taken]);
    } while (++taken < events.size() && chunk_.size() < budget);
    events_in_chunk_ += taken;
    events = events.subspan(taken);
    if (chunk_.size() >= budget) commit();
  }
}

void CaptureWriter::set_dropped_calls(CommId id, std::uint64_t total) {
  OpenComm& comm = comms_.at(id);
  if (std::exchange(comm.progress.dropped_calls, total) != total) append_progress(comm);
}

void CaptureWriter::close(CommId id) {
  OpenComm& comm = comms_.at(id);
  comm.progress.destroyed = true;
  append_progress(comm);
  comms_.erase(id);
  if (chunk_.size() >= segments_.chunk_budget()) commit();
}

void CaptureWriter::write(const Samples& samples) {
  restate_if_due();
  for (const ThreadSample& sample : samples.threads) chunk_.append(sample);
  for (const CounterSample& sample : samples.counters) chunk_.append(sample);
  if (chunk_.size() >= segments_.chunk_budget()) commit();
}

void CaptureWriter::set_level(const LevelChange& change) {
  restate_if_due();
  chunk_.append(level_ = change);
}

bool CaptureWriter::commit() {
  restate_if_due();
  if (const Loss loss = loss_.read(); loss != stored_loss_) chunk_.append(stored_loss_ = loss);
  if (options_.cost && !has_exited_) chunk_.append(options_.cost());

  const std::uint64_t events = std::exchange(events_in_chunk_, 0);
  const bool written = segments_.append(chunk_.close(options_.process, segments_.segment_number(), options_.now()));
  if (!written) {
    warn_of(errno);
    loss_.unwritten_events += events;
  }
  events_settled_ += events;
  if (written && !segments_.is_segment_full()) return true;

  if (written) segments_.begin_next_segment();
  chunk_.forget_definitions();
  must_restate_ = true;
  return written;
}

void CaptureWriter::warn_of(int cause) {
  if (!options_.warn || !warned_causes_.insert(cause).second) return;
  const bool has_vanished = cause == ENOENT && segments_.segment_number() != 0;
  options_.warn(text("{}: {}; the job goes on, and lost events are counted", options_.directory,
                     has_vanished ? "the capture was deleted or moved, so a new segment begins at this path"
                                  : "cannot write the capture: " + error_text(cause)));
}

bool CaptureWriter::finish(const Exit& exit) {
  has_exited_ = true;
  // If the segment has vanished, the second attempt goes into a new one.
  for (int attempt = 0; attempt < 2; ++attempt) {
    restate_if_due();
    if (const Loss loss = loss_.read(); loss != stored_loss_) chunk_.append(stored_loss_ = loss);
    if (options_.cost) chunk_.append(options_.cost());
    chunk_.append(exit);
    if (commit()) return true;
  }
  return false;
}

void CaptureWriter::append_progress(const OpenComm& comm) {
  restate_if_due();
  if (comm.info->is_process) return;
  chunk_.select(*comm.info);
  chunk_.append(comm.progress);
}

// A segment begins with all that still holds, so that it can be read once the earlier ones are gone.
void CaptureWriter::restate_if_due() {
  if (!std::exchange(must_restate_, false)) return;
  for (const auto& [id, comm] : comms_) {
    append_progress(comm);
    for (const auto& [kind, note] : comm.notes) chunk_.append(note);
  }
  if (level_ != LevelChange{}) chunk_.append(level_);
  stored_loss_ = {};
}

}  // namespace hccl_diag::capture
