#include "backends/profapi/profapi_backend.hpp"

#include <catch2/catch.hpp>

#include "backends/profapi/encoder.hpp"

namespace {

using namespace hccl_diag;
using namespace hccl_diag::profapi;
using Ids = std::vector<StringId>;
using Log = std::vector<std::string>;

/// What the library was told: "types" for a run of registrations, and each span's begin, with "*" if it never ages.
Log told;
std::int32_t answer = 0;
int strings_asked = 0;
std::vector<TaskPayload> details;

struct Routing {
  std::uint32_t epoch = 0;
  bool send = false;
  bool cache = false;
};

struct Profiler {
  explicit Profiler(std::size_t cache_bytes = default_graph_cache_bytes)
      : backend(library(), {names, gate, loss, progress, [this] { ++pauses; }}, cache_bytes) {
    told.clear();
    details.clear();
    answer = strings_asked = 0;
  }

  static Library library() {
    return {.register_type =
                [](std::uint16_t, std::uint32_t, const char*) {
                  if (told.empty() || told.back() != "types") told.emplace_back("types");
                  return 0;
                },
            .report_api =
                [](Aging aging, const ApiRecord* record) {
                  if (answer == 0) told.push_back(std::to_string(record->begin) + (aging == Aging::kept ? "*" : ""));
                  return answer;
                },
            .report_additional =
                [](Aging, const void* record, std::uint32_t) {
                  details.push_back(static_cast<const Additional<TaskPayload>*>(record)->data);
                  return 0;
                },
            .string_id = [](const char*, std::size_t) { return StringId(++strings_asked); }};
  }

  std::shared_ptr<const CommInfo> info_of(CommId comm) {
    return comms.try_emplace(comm, std::make_shared<const CommInfo>(CommInfo{.id = comm})).first->second;
  }

  void span(Time begin, Routing routing, CommId comm = 1, bool closed = false) {
    RecordBlock block;
    block.reset(routing.epoch, std::make_shared<KnownIds>());
    if (routing.send) Encoder(*info_of(comm), 0, block).encode(TaskSpan{.begin = begin});
    if (routing.cache) block.to_cache().emplace_back(0, TaskSpan{.begin = begin});
    backend.deliver({.comm = info_of(comm), .closed = closed, .records = {&block, 1}});
  }

  void start(std::uint32_t epoch) { backend.start_profiling({0x2, groups_of(0x2, SwitchTable::source), epoch}); }

  std::map<CommId, std::shared_ptr<const CommInfo>> comms;
  NameTable names;
  Gate gate;
  LossCounters loss;
  std::atomic<std::uint64_t> progress = 0;
  int pauses = 0;
  ProfapiBackend backend;
};

}  // namespace

TEST_CASE("a record of the new epoch waits until START has replayed all earlier ones") {
  Profiler profiler;
  profiler.span(1, {.epoch = 0, .cache = true});
  profiler.span(3, {.epoch = 1, .send = true, .cache = true});
  profiler.span(2, {.epoch = 0, .cache = true}, 2);
  CHECK(told.empty());
  profiler.start(1);
  CHECK(told == Log{"types", "1*", "2*", "types", "3"});

  told.clear();
  profiler.start(2);
  CHECK(told == Log{"types", "1*", "2*", "3*", "types"});
}

TEST_CASE("a closed gate keeps its epochs' records and types from the library, and counts the records") {
  Profiler profiler;
  profiler.gate.close_through(1);
  profiler.start(1);
  profiler.span(1, {.epoch = 1, .send = true});
  CHECK(told.empty());
  CHECK(strings_asked == 0);
  CHECK(profiler.loss.refused_records == 1);
  profiler.start(2);
  profiler.span(2, {.epoch = 2, .send = true});
  CHECK(told == Log{"types", "2"});
}

TEST_CASE("a refused record is counted, and the next is still offered") {
  Profiler profiler;
  answer = 6;
  profiler.span(1, {.send = true});
  answer = 0;
  profiler.span(2, {.send = true});
  CHECK(told == Log{"2"});
  CHECK(profiler.loss.refused_records == 1);
}

TEST_CASE("a string's id is asked for once per START, and not while nothing is sent") {
  Profiler profiler;
  profiler.span(1, {.cache = true});
  profiler.span(2, {.cache = true});
  CHECK(strings_asked == 0);
  profiler.start(1);
  CHECK(strings_asked == 1);
  profiler.start(2);
  CHECK(strings_asked == 2);
}

TEST_CASE("the backend fills in the string ids that a block lacks, and the next block has them from the start") {
  Profiler profiler;
  const auto known = std::make_shared<KnownIds>();
  const auto comm = profiler.info_of(1);
  RecordBlock block;
  const auto encode = [&](int tasks) {
    block.reset(0, known);
    while (tasks-- != 0) Encoder(*comm, 0, block).encode(TaskInfo{.context = {.op_kind = OpKind::all_reduce}});
  };
  // The block's memory moves several times on the way.
  encode(100);
  profiler.backend.deliver({.comm = comm, .records = {&block, 1}});
  encode(1);
  block.fill_missing_ids([](StringKey) { return 99; });
  profiler.backend.deliver({.comm = comm, .records = {&block, 1}});

  REQUIRE(details.size() == 101);
  for (const TaskPayload& task : details) CHECK(Ids{task.item, task.op_tag, task.group} == Ids{1, 2, 3});
}

TEST_CASE("a name past the table of known ids still gets its id") {
  Profiler profiler;
  NameId name{};
  for (int count = 0; count < 1000; ++count) name = profiler.names.intern(std::to_string(count));
  const auto known = std::make_shared<KnownIds>();
  RecordBlock block;
  for (const StringId id : {5, 6}) {
    block.reset(0, known);
    Encoder(*profiler.info_of(1), 0, block).encode(LaunchSpan{.what = {.kernel = name, .is_kernel = true}});
    block.fill_missing_ids([&](StringKey key) { return key == string_key::of(name) ? id : 0; });
    Ids items;
    block.for_each_run([&]<class Record>(RecordBlock::Format, const Record* first, const Record*) {
      if constexpr (std::is_same_v<Record, ApiRecord>) items.push_back(first->item);
    });
    CHECK(items == Ids{id});
  }
}

TEST_CASE("a full graph cache counts what it refuses, and makes room by forgetting destroyed communicators") {
  Profiler profiler(4096);
  for (Time begin = 1; begin <= 1000; ++begin) profiler.span(begin, {.cache = true}, 1, begin == 1000);
  profiler.start(1);
  const std::size_t replayed = told.size() - 2;
  CHECK(replayed > 50);
  CHECK(replayed + profiler.loss.uncached_records == 1000);

  told.clear();
  profiler.span(5000, {.cache = true}, 2);
  profiler.start(2);
  CHECK(told == Log{"types", "5000*", "types"});
  CHECK(profiler.loss.uncached_records == 1000);
}

TEST_CASE("a long replay pauses, so as not to overrun the library's rings") {
  Profiler profiler;
  for (std::size_t record = 0; record < 3 * ProfapiBackend::replay_burst; ++record) profiler.span(1, {.cache = true});
  profiler.start(1);
  CHECK(profiler.pauses == 3);
}
