#include "bench/core/stress/observers.hpp"

#include <fcntl.h>

#include <cstring>

#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "backends/profapi/wire/host_payloads.hpp"
#include "bench/core/stand_in/stand_in.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace hccl_diag::bench::stress {
namespace {

struct Arrival {
  std::uint64_t label;
  Record::Kind kind;
};

// The reporter alone calls the sink. If it did not, ThreadSanitizer would say so.
std::deque<Arrival> arrivals;
std::atomic<bool> profiler_runs = false;
std::atomic<std::uint64_t> late_records = 0;
Fault planted_fault = Fault::none;

void plant_in_last_arrival() {
  if (planted_fault == Fault::lose) arrivals.pop_back();
  if (planted_fault == Fault::repeat) arrivals.push_back(arrivals.back());
  if (planted_fault == Fault::reorder) std::swap(arrivals.back(), arrivals[arrivals.size() - 2]);
}

std::int32_t keep_arrival(profapi::Aging aging, const void* envelope, std::uint32_t size) {
  if (!profiler_runs) ++late_records;
  profapi::ApiRecord record;
  std::memcpy(static_cast<void*>(&record), envelope, sizeof record);
  if (aging != profapi::Aging::ages || !is_label(record.begin)) return 0;

  const bool is_task = record.level == profapi::level::hccl;
  if (size != sizeof record) {
    arrivals.push_back({record.begin, Record::Kind::task_info});
  } else if (is_task) {
    arrivals.push_back({record.begin, Record::Kind::task_span});
  } else {
    arrivals.push_back(
        {record.begin, record.level == profapi::level::acl ? Record::Kind::op_span : Record::Kind::kernel_span});
  }
  if (arrivals.size() % 1000 == 0 && is_task) plant_in_last_arrival();
  return 0;
}

}  // namespace

void watch_profiler(Fault planted) {
  planted_fault = planted;
  stand_in::set_sink(keep_arrival);
}

void note_profiler_starting() { profiler_runs = true; }

void note_profiler_stopped() {
  profiler_runs = false;
  if (const profapi::ApiRecord straggler; planted_fault == Fault::late) keep_arrival({}, &straggler, sizeof straggler);
}

std::string sort_records(std::deque<History>& histories) {
  for (const Arrival& arrival : arrivals) {
    History& history = histories.at(comm_of(arrival.label));
    const auto serial = static_cast<std::uint32_t>(arrival.label);
    // An op's node record looks like a kernel's, and a replayed task detail like a live one.
    const bool is_of_op = history.calls.at(serial).kind == CallKind::report;
    if (arrival.kind == Record::Kind::kernel_span && is_of_op) continue;
    if (arrival.kind == Record::Kind::task_info && history.in_graph) continue;
    history.reported.push_back({arrival.kind, serial});
  }
  return late_records == 0 ? "" : text("{} records came after STOP had returned", late_records.load());
}

std::string read_capture(const std::filesystem::path& directory, std::deque<History>& histories) {
  for (const capture::ProcessFiles& process : capture::find_processes(directory)) {
    for (const std::filesystem::path& path : process.segments) {
      const std::string bytes = Descriptor(path, O_RDONLY).read_from(0, UINT64_MAX).value();
      capture::SegmentReader segment;
      const std::vector<capture::Chunk> chunks = segment.scan(bytes);
      if (const std::string problem = segment.problem(true); !problem.empty()) return path.string() + ": " + problem;

      std::map<CommId, History*> by_id;
      for (const auto& [id, comm] : segment.definitions().comms) by_id[id] = &histories.at(std::stoul(comm.name));
      const Overloaded sort_event{
          [&](CommId id, const Op& op) { by_id.at(id)->captured.push_back(static_cast<std::uint32_t>(op.count)); },
          [&](CommId id, const Task& task) { by_id.at(id)->captured.push_back(task.id); },
          [&](CommId id, const OpMark& mark) {
            by_id.at(id)->captured.push_back(by_id.at(id)->report_of_op.at(mark.op.number() - 1));
          },
          [&](CommId id, const Step&) { ++by_id.at(id)->captured_steps; },
          [&](CommId id, const CommProgress& progress) {
            by_id.at(id)->dropped = progress.dropped_calls;
            by_id.at(id)->captured_destruction = progress.destroyed;
          }};
      for (const capture::Chunk& chunk : chunks) segment.read(chunk, sort_event);
    }
  }
  return "";
}

}  // namespace hccl_diag::bench::stress
