#include <catch2/catch.hpp>
#include <random>

#include "backends/capture/reader/segment_reader.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/src/backends/capture/written.hpp"
#include "tests/support/property.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;
using test::ReadBack;
using test::Recording;

namespace {

/// Fills every stored field with a value of any length, or leaves it as it was.
template <class Record>
Event random_record(std::mt19937_64& random) {
  Record record;
  const auto fill = [&](auto& field) {
    if (random() % 3 != 0) field = static_cast<std::remove_reference_t<decltype(field)>>(random() >> random() % 64);
  };
  std::apply([&](auto&... field) { (fill(field), ...); }, Schema<Record>::fields(record));
  if constexpr (Schema<Record>::varieties > 1) fill(Schema<Record>::variety(record));
  if constexpr (std::is_same_v<Record, CcuDetail>) record.channel_count %= 17;
  if constexpr (std::is_same_v<Record, Mc2Group>) record.stream_count %= 9;
  return record;
}

template <class... Record>
Event random_event(std::mt19937_64& random, const std::variant<Record...>&) {
  return std::array{random_record<Record>...}[random() % sizeof...(Record)](random);
}

}  // namespace

TEST_CASE("any events, on any communicators and cut into chunks anywhere, read back as they were") {
  test::check_property([](const std::vector<std::uint64_t>& seeds) {
    Recording recording;
    CaptureWriter writer(recording.options(), recording.loss);
    for (const CommId id : {1U, 2U, 70'000U}) writer.open(std::make_shared<const CommInfo>(CommInfo{.id = id}));
    std::map<CommId, std::vector<Event>> written;
    for (const std::uint64_t seed : seeds) {
      std::mt19937_64 random(seed);
      const CommId comm = std::array{1U, 2U, 70'000U}[random() % 3];
      writer.write(comm, {&written[comm].emplace_back(random_event(random, Event())), 1});
      if (random() % 20 == 0) writer.commit();
    }
    writer.commit();
    RC_ASSERT_FALSE(ReadBack(recording.directory.path()).events != written);
  });
}

TEST_CASE("every field of an op and of a task is stored") {
  const std::vector<Event> events = {
      Op{OpId::point_to_point(1),
         2,
         3,
         4,
         5,
         6,
         7,
         8,
         9,
         10,
         NameId{11},
         OpKind::send,
         OpMode::graph,
         Engine::ccu,
         DataType::fp16,
         ReduceOp::max,
         true,
         true,
         true,
         12},
      OpDetail{OpId{1}, NameId{2}, OpMode::graph, Engine::aiv},
      OpMark{OpId{1}, 2, 3, Mark::waiting_any},
      OpEnd{OpId{1}, 2, 3, 4, 5, 6, Outcome::cancelled},
      Task{OpId{1}, 2, 3, 4, 5, 6, 7, 8, 9, 10, NameId{11}, TaskType::ub, Link::sio, true},
      CcuDetail{1, NameId{2}, 3, 4, 5, CcuKind::group, 6, 7, 8, 9, 10, 2, {11, 12}, {13, 14}},
      Mc2Group{1, 2, 3, 2, {4, 5}},
      Step{1, 2},
      CardTime{OpId{1}, 3, 2, 4, 5, 6, CardStage::ended},
      CardNote{1, -2, CardNoteKind::stopped},
      HostSpan{1, 2, 3, HostActivity::graph_replay, true}};
  Recording recording;
  CaptureWriter writer(recording.options(), recording.loss);
  writer.open(recording.comm);
  writer.write(1, events);
  recording.loss.refused_records = 4;
  writer.finish({9, -3});

  ReadBack read(recording.directory.path());
  CHECK(read.events[1] == events);
  CHECK(read.definitions.process == recording.process);
  CHECK(read.definitions.comms.at(1) == *recording.comm);
  CHECK(read.definitions.name(NameId{11}) == "ring");
  CHECK(read.definitions.call_sites.at(5) == CallSite{"/bin/app", "ab12", 2});
  CHECK(read.loss == Loss{.refused_records = 4});
  CHECK(read.exit == Exit{9, -3});
}

TEST_CASE("ticks become nanoseconds at the measured rate, and setting the date does not move them") {
  const Anchor start{.ticks = 500, .wall_ns = 1'000'000, .steady_ns = 40};
  const TimeScale scale(start, {.ticks = 4500, .wall_ns = 77, .steady_ns = 1040});
  CHECK(scale.anchor_ns() == 1'001'000);
  CHECK(scale.to_ns(2500) == 1'000'500);
  CHECK(scale.to_ns(0) == 0);
}

TEST_CASE("records and fields of a later release are skipped") {
  EventEncoder encoder;
  encoder.append(Step{.number = 5, .time = 9});
  std::string step(encoder.bytes());
  step[1] += 2;
  step[3] |= 4;
  const std::string unknown_kind("\x63\x03xyz");
  std::string definitions = unknown_kind;
  define_name(definitions, NameId{1}, "mesh");

  std::vector<Step> steps;
  CHECK(decode_events(unknown_kind + step + "\x81\x01" + unknown_kind, {},
                      [&](CommId, const Step& read) { steps.push_back(read); }));
  CHECK(steps == std::vector{Step{5, 9}});
  Definitions read;
  read.read(definitions);
  CHECK(read.name(NameId{1}) == "mesh");
}
