#include "backends/capture/reader/ring_reader.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "backends/capture/format/definitions.hpp"
#include "backends/capture/format/ring_layout.hpp"
#include "backends/capture/format/time_scale.hpp"
#include "support/hash.hpp"

namespace hccl_diag::capture {
namespace {

RingOp op_in(const RingSlot& slot, const TimeScale& scale) {
  return {.op = {.id = {slot.token},
                 .begin = scale.to_ns(slot.begin),
                 .count = slot.count,
                 .bytes = slot.bytes,
                 .root = slot.root,
                 .peer = slot.peer,
                 .tag = slot.tag,
                 .pair_number = slot.pair_number,
                 .kind = slot.kind,
                 .mode = slot.mode,
                 .data_type = slot.data_type,
                 .reduce = slot.reduce,
                 .blocking = (slot.flags & RingSlot::blocking) != 0,
                 .launch_only = (slot.flags & RingSlot::launch_only) != 0,
                 .on_card = (slot.flags & RingSlot::on_card) != 0,
                 .stream = slot.stream},
          .mark = slot.mark,
          .outcome = slot.ending == 0 ? std::nullopt : std::optional(static_cast<Outcome>(slot.ending - 1)),
          .changed = scale.to_ns(slot.changed)};
}

/// A ring has no checksum. But no writer puts an op into another's slot, whereas noise nearly always does.
bool is_damaged(CommPage& page) {
  return std::any_of(std::begin(page.slots), std::end(page.slots),
                     [&](const RingSlot& slot) { return slot.token != 0 && &page.slot_of({slot.token}) != &slot; });
}

void add_card_state(const CommPage& page, const TimeScale& scale, RingComm& comm) {
  for (StreamPosition position : page.streams) {
    for (Time* time : {&position.arrived.time, &position.ended.time}) *time = scale.to_ns(*time);
    if (position.stream != 0) comm.streams.push_back(position);
  }
  for (const SpanSlot& slot : page.spans) {
    if (slot.begin == 0) continue;
    const bool is_open = slot.end == 0;
    comm.spans.push_back(
        {scale.to_ns(slot.begin), scale.to_ns(is_open ? slot.begin : slot.end), slot.thread, slot.activity, is_open});
  }
  for (std::size_t index = 0; index < card_note_kinds; ++index) {
    const NoteSlot& slot = page.notes[index];
    if (slot.time == 0) continue;
    comm.notes.push_back(
        {scale.to_ns(slot.time), static_cast<std::int32_t>(slot.code), static_cast<CardNoteKind>(index + 1)});
  }
}

RingComm comm_in(CommPage& page, const TimeScale& scale) {
  RingComm comm{.info = {.id = page.id,
                         .name = std::string(page.name, strnlen(page.name, max_comm_name)),
                         .rank = page.rank,
                         .size = page.size,
                         .global_rank = page.global_rank,
                         .device = page.device,
                         .observed = page.observed != 0,
                         .role = page.role,
                         .identity = page.identity},
                .progress = {.dropped_calls = page.dropped_calls, .destroyed = page.destroyed != 0}};
  for (const RingSlot& slot : page.slots) {
    const OpId id{slot.token};
    if (!id) continue;
    comm.ops.push_back(op_in(slot, scale));
    std::uint64_t& highest = id.is_point_to_point() ? comm.progress.point_to_point : comm.progress.collectives;
    highest = std::max(highest, id.number());
  }
  const auto order = [](const RingOp& entry) { return std::pair(entry.op.id.is_point_to_point(), entry.op.id); };
  std::sort(comm.ops.begin(), comm.ops.end(), [&](const RingOp& a, const RingOp& b) { return order(a) < order(b); });
  add_card_state(page, scale, comm);
  return comm;
}

constexpr NameId name_of_problem{1};

std::string_view bytes_of(const InterpreterPage::Dump& dump) {
  return {reinterpret_cast<const char*>(&dump), sizeof dump};
}

std::uint64_t checksum_of(const InterpreterPage::Dump& dump) {
  return hash_bytes(bytes_of(dump).substr(sizeof dump.checksum));
}

StackDump dump_in(const InterpreterPage::Dump& stored) {
  if (stored.checksum != checksum_of(stored)) return {};
  Definitions definitions;
  definitions.read({stored.definitions, std::min<std::size_t>(stored.size, sizeof stored.definitions)});
  StackDump dump{.taken = stored.taken, .problem = std::string(definitions.name(name_of_problem))};
  for (std::uint32_t id = 1; definitions.stacks.contains(StackId{id}); ++id) {
    dump.frames.push_back(definitions.stacks.at(StackId{id}));
  }
  return dump;
}

std::optional<RingInterpreter> interpreter_at(std::string_view bytes, std::size_t offset, const TimeScale& scale) {
  InterpreterPage page;
  std::memcpy(&page, &bytes[offset], sizeof page);
  if (page.unused != no_comm || page.magic != InterpreterPage::own_magic) return std::nullopt;
  return RingInterpreter{offset, scale.to_ns(page.ran), dump_in(page.dump)};
}

}  // namespace

std::optional<RingSnapshot> parse_ring(std::string_view bytes) {
  if (bytes.size() < sizeof(RingHeader) || bytes.size() % sizeof(CommPage) != 0) return std::nullopt;
  const auto header = std::make_unique<RingHeader>();
  std::memcpy(static_cast<void*>(header.get()), bytes.data(), sizeof(RingHeader));
  if (header->magic != ring_magic || header->version > ring_version) return std::nullopt;
  Definitions definitions;
  // The first release let the definitions run on into the place of the exit.
  constexpr std::size_t start = offsetof(RingHeader, process);
  definitions.read(
      bytes.substr(start, std::min<std::size_t>(header->process_size, offsetof(RingHeader, directory) - start)));
  if (!definitions.process) return std::nullopt;

  const Anchor& last = header->anchors[header->anchor_count % 2];
  const TimeScale scale(definitions.process->start, last);
  RingSnapshot ring{.process = *definitions.process,
                    .alive = header->owner == RingOwner::alive,
                    .taken = scale.anchor_ns() + (std::max(header->copied_wall_ns, last.wall_ns) - last.wall_ns),
                    .last_sign_of_life = scale.anchor_ns(),
                    .loss = header->loss};
  if (header->exit_time != 0 && header->process_size <= sizeof header->process) {
    ring.exit = Exit{scale.to_ns(header->exit_time), static_cast<std::int32_t>(header->exit_status)};
  }
  for (std::size_t at = sizeof(RingHeader); at + sizeof(CommPage) <= bytes.size(); at += sizeof(CommPage)) {
    if (!ring.interpreter) ring.interpreter = interpreter_at(bytes, at, scale);
    CommPage page;
    std::memcpy(&page, &bytes[at], sizeof page);
    if (page.id == no_comm || page.rank >= page.size) continue;
    if (is_damaged(page)) return std::nullopt;
    ring.comms.push_back(comm_in(page, scale));
  }
  return ring;
}

std::string encode_dump(const StackDump& dump) {
  InterpreterPage::Dump stored{.taken = dump.taken};
  std::string section;
  define_name(section, name_of_problem, std::string_view(dump.problem).substr(0, sizeof stored.definitions / 2));
  stored.size = section.size();
  std::uint32_t id = 0;
  for (const StackFrame& frame : dump.frames) {
    define_stack(section, StackId{++id}, {StackId::none, frame.function, frame.file, frame.line});
    if (section.size() > sizeof stored.definitions) break;
    stored.size = section.size();
  }
  section.copy(stored.definitions, stored.size);
  stored.checksum = checksum_of(stored);
  return std::string(bytes_of(stored));
}

}  // namespace hccl_diag::capture
