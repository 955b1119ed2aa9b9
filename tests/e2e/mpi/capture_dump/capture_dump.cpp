// Prints the ops of a capture as JSON, one list entry per event and with no analysis, for tests of what was recorded.
#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "io/input/file.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag {
namespace {

void write_events(JsonWriter& json, const capture::SegmentReader& reader, const capture::Chunk& chunk) {
  const capture::Definitions& known = reader.definitions();
  const auto event = [&](const char* what, CommId comm, OpId op) -> JsonWriter& {
    return json.begin_object().member("event", what).member("comm", known.comms.at(comm).name).member("op", op.token);
  };
  const auto rank = [](Rank value) { return value == no_rank ? std::nullopt : std::optional(value); };
  const auto on_begin = [&](CommId comm, const Op& op) {
    const auto site = known.call_sites.find(op.call_site);
    event("begin", comm, op.id).member("kind", name_of(op.kind)).member("count", op.count).member("bytes", op.bytes);
    json.member("type", name_of(op.data_type)).member("reduce", name_of(op.reduce)).member("root", rank(op.root));
    json.member("peer", rank(op.peer)).member("tag", op.tag).member("blocking", op.blocking);
    json.member("pair_number", op.pair_number).member("time", op.begin);
    json.member("module", site == known.call_sites.end() ? "" : site->second.module).end_object();
  };
  const auto on_mark = [&](CommId comm, const OpMark& mark) {
    event("mark", comm, mark.op).member("mark", static_cast<int>(mark.mark)).end_object();
  };
  const auto on_end = [&](CommId comm, const OpEnd& end) {
    event("end", comm, end.op).member("outcome", static_cast<int>(end.outcome)).member("peer", rank(end.peer));
    json.member("tag", end.tag).member("bytes", end.bytes).end_object();
  };
  reader.read(chunk, Overloaded{on_begin, on_mark, on_end});
}

void write_process(JsonWriter& json, const capture::ProcessFiles& process) {
  capture::Definitions known;
  json.begin_object().begin_array("events");
  for (const std::filesystem::path& segment : process.segments) {
    const std::string bytes = read_bytes(segment, gibibyte);
    capture::SegmentReader reader(known);
    for (const capture::Chunk& chunk : reader.scan(bytes)) write_events(json, reader, chunk);
    known = reader.definitions();
  }
  json.end_array().begin_object("comms");
  for (const auto& [id, comm] : known.comms) {
    json.begin_object(comm.name).member("rank", comm.rank).member("members", comm.members).end_object();
  }
  const ProcessInfo info = known.process.value_or(ProcessInfo{});
  json.end_object().member("rank", info.rank).member("recording", info.recording).end_object();
}

}  // namespace
}  // namespace hccl_diag

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  hccl_diag::StandardOutput out;
  hccl_diag::JsonWriter json(out);
  json.begin_array();
  for (const auto& process : hccl_diag::capture::find_processes(argv[1])) hccl_diag::write_process(json, process);
  json.end_array();
  out.flush();
  return 0;
}
