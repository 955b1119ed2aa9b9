#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstring>

#include "hccl/hcomm_diag.h"
#include "hccl_diag/comm_profiling.hpp"
#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;

// Programs built against a release pass these sizes for ever.
static_assert(sizeof(HcclDiagComm) == 48 && sizeof(HcclDiagMc2) == 24 && sizeof(HcclDiagOp) == 56);
static_assert(sizeof(HcclDiagOpEnd) == 24 && sizeof(HcclDiagTask) == 88 && sizeof(HcclDiagCcuDetail) == 136);
static_assert(sizeof(HcclDiagReport) == 32 && sizeof(HcclDiagRuntime) == 24 && sizeof(HcclDiagLoss) == 48);
static_assert(sizeof(HcclDiagLaunch) == 48 && sizeof(HcclDiagCardTime) == 40 && sizeof(HcclDiagSpan) == 24);
static_assert(sizeof(HcclDiagCreation) == 56);

TEST_CASE("a null, foreign or destroyed handle gets an error from every call") {
  Job([] {
    HcclComm destroyed = create_comm("gone");
    REQUIRE(hccl_diag_comm_destroy(destroyed) == HCCL_SUCCESS);
    HcclComm its_successor = create_comm("next");
    const HcclDiagTask task = HCCL_DIAG_TASK_INIT;
    REQUIRE(hccl_diag_add_task(its_successor, &task) == HCCL_SUCCESS);

    const HcclDiagOp op = HCCL_DIAG_OP_INIT;
    const HcclDiagMc2 mc2 = HCCL_DIAG_MC2_INIT;
    const HcclDiagReport report = HCCL_DIAG_REPORT_INIT;
    HcclDiagToken token = 0;
    char name[] = "gone";
    for (HcclComm handle : {HcclComm{}, destroyed, HcclComm{name}, reinterpret_cast<HcclComm>(0x10000)}) {
      for (const HcclResult result :
           {HcclProfilingReportOp(handle, 0), HcclReportAicpuKernel(handle, 0, name), HcclReportAivKernel(handle, 0),
            hccl_diag_add_task(handle, &task), hccl_diag_op_begin(handle, &op, &token), hccl_diag_op_mark(handle, 2, 1),
            hccl_diag_op_end(handle, 2, nullptr), hccl_diag_step(handle, 1), hccl_diag_report_mc2(handle, &mc2),
            hccl_diag_report(handle, &report), hccl_diag_comm_destroy(handle)}) {
        REQUIRE(result == HCCL_E_PTR);
      }
    }
    HcclDfxOpInfo info{};
    REQUIRE(HcclDfxRegOpInfoByCommId(name, &info) == HCCL_E_NOT_FOUND);
  }).expect_success();
}

TEST_CASE("null pointers and bad values are refused") {
  Job([] {
    const auto create = [](auto change) {
      HcclDiagComm description = HCCL_DIAG_COMM_INIT;
      description.name = "world";
      change(description);
      HcclComm comm = nullptr;
      return hccl_diag_comm_create(&description, &comm);
    };
    const std::string too_long(128, 'x');
    REQUIRE(create([](HcclDiagComm& c) { c.device = 64; }) == HCCL_SUCCESS);
    REQUIRE(create([](HcclDiagComm& c) { c.size += 8; }) == HCCL_SUCCESS);
    REQUIRE(create([](HcclDiagComm& c) { c.device = 65; }) == HCCL_E_PARA);
    REQUIRE(create([](HcclDiagComm& c) { c.rank = 1; }) == HCCL_E_PARA);
    REQUIRE(create([](HcclDiagComm& c) { c.size = 0; }) == HCCL_E_PARA);
    REQUIRE(create([&](HcclDiagComm& c) { c.name = too_long.c_str(); }) == HCCL_E_PARA);
    REQUIRE(create([](HcclDiagComm& c) { c.name = nullptr; }) == HCCL_E_PTR);

    HcclComm comm = create_comm("other");
    HcclDiagTask task = HCCL_DIAG_TASK_INIT;
    task.ccu_count = 1;
    HcclDiagToken token = 0;
    for (const HcclResult result :
         {hccl_diag_comm_create(nullptr, nullptr), hccl_diag_add_task(comm, nullptr), hccl_diag_add_task(comm, &task),
          hccl_diag_op_begin(comm, nullptr, &token), hccl_diag_report_mc2(comm, nullptr),
          hccl_diag_report(comm, nullptr), hccl_diag_set_runtime(nullptr), hccl_diag_get_loss(nullptr)}) {
      REQUIRE(result == HCCL_E_PTR);
    }
    task.type = 23;
    REQUIRE(hccl_diag_add_task(comm, &task) == HCCL_E_PARA);
    REQUIRE(hccl_diag_op_end(comm, 200, nullptr) == HCCL_E_PARA);
    REQUIRE(hccl_diag_set_chip(0) == HCCL_E_PARA);
    REQUIRE((HcommRegOpInfo(nullptr, nullptr, 0) | HcommRegOpTaskException(nullptr, nullptr)) == HCCL_SUCCESS);
  }).expect_success();
}

TEST_CASE("only receives that take a message are numbered, and each token still names its op") {
  ReadBack read = Job([] {
                    HcclComm comm = create_comm("world", HCCL_DIAG_COMM_CAPTURE_ONLY, 4);
                    HcclDiagOpEnd end{.size = sizeof end, .peer = 2};
                    hccl_diag_op_end(comm, begin_op(comm, HCCL_DIAG_PROBE), &end);
                    end.outcome = HCCL_DIAG_CANCELLED;
                    hccl_diag_op_end(comm, begin_op(comm, HCCL_DIAG_RECEIVE, 2), &end);

                    HcclDiagTask task = HCCL_DIAG_TASK_INIT;
                    task.op = begin_op(comm, HCCL_DIAG_RECEIVE, 2);
                    hccl_diag_add_task(comm, &task);
                    hccl_diag_op_mark(comm, task.op, HCCL_DIAG_WAITING);
                  }).capture();
  const Op receive = read.all<Op>().at(2);
  CHECK(receive.pair_number == 1);
  CHECK(read.all<Task>().at(0).op == receive.id);
  CHECK(read.all<OpMark>().at(0).op == receive.id);
}

TEST_CASE("open ops end in any order, and collectives and sends are numbered apart") {
  Job job([] {
    HcclComm comm = create_comm("world", HCCL_DIAG_COMM_CAPTURE_ONLY, 4);
    const HcclDiagToken scan = begin_op(comm, HCCL_DIAG_SCAN);
    begin_op(comm, HCCL_DIAG_RECEIVE, 2);
    const HcclDiagToken from_anyone = begin_op(comm, HCCL_DIAG_RECEIVE);
    begin_op(comm, HCCL_DIAG_SEND, 2);
    const HcclDiagToken barrier = begin_op(comm, HCCL_DIAG_BARRIER);

    HcclDiagTask task = HCCL_DIAG_TASK_INIT;
    for (const HcclDiagToken op : {HcclDiagToken{}, scan, HcclDiagToken{}, HcclDiagToken{}}) {
      task.op = op;
      hccl_diag_add_task(comm, &task);
    }
    hccl_diag_op_end(comm, barrier, nullptr);
    const HcclDiagOpEnd received{.size = sizeof received, .peer = 2, .bytes = 8};
    hccl_diag_op_end(comm, from_anyone, &received);
    hccl_diag_op_mark(comm, scan, HCCL_DIAG_WAITING);
    std::exit(7);
  });
  REQUIRE(job.wait() == 7);
  ReadBack read(job.output());
  const auto column = [](const auto& rows, auto field) {
    std::vector<std::remove_cvref_t<decltype(rows[0].*field)>> values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.push_back(row.*field);
    return values;
  };
  const auto [first, second] = std::pair(OpId::collective(1), OpId::collective(2));
  CHECK(column(read.all<Op>(), &Op::id) ==
        std::vector{first, OpId::point_to_point(1), OpId::point_to_point(2), OpId::point_to_point(3), second});
  CHECK(column(read.all<Op>(), &Op::pair_number) == std::vector<std::uint32_t>{0, 1, 0, 1, 0});
  CHECK(column(read.all<Task>(), &Task::op) == std::vector{second, first, second, second});
  CHECK(column(read.all<OpEnd>(), &OpEnd::op) == std::vector{second, OpId::point_to_point(2)});
  CHECK(read.all<OpEnd>().at(1).pair_number == 2);
  CHECK(read.all<OpMark>().at(0).thread == static_cast<ThreadId>(job.pid()));
  CHECK(read.exit.value().status == 7);
  CHECK(job.warnings().empty());
}

TEST_CASE("both backends work at once, and the capture keeps the accurate values whatever the switches say") {
  ReadBack read = Job([] {
                    bench::StandardOps comm("world");
                    comm.issue();
                    stand_in::start();
                    HcclDfxOpInfo info{.opMode = 1,
                                       .opType = HCCL_DIAG_REDUCE,
                                       .reduceOp = HCCL_DIAG_MAX,
                                       .dataType = HCCL_DIAG_FP64,
                                       .dataCount = 1ULL << 32,
                                       .root = 5};
                    std::memset(info.algTag, 'a', sizeof info.algTag);
                    char name[] = "world";
                    HcclDfxRegOpInfoByCommId(name, &info);
                    comm.issue();
                    stand_in::stop();
                    REQUIRE(stand_in::records_accepted() == bench::StandardOps::records_per_op);
                  }).capture();
  const Op op = read.all<Op>().at(1);
  CHECK((op.kind == OpKind::reduce && op.reduce == ReduceOp::max && op.root == 5 && op.bytes == 1ULL << 35 &&
         op.launch_only));
  CHECK(read.definitions.name(op.algorithm) == std::string(288, 'a'));
  CHECK(read.all<Task>().size() == 2 * 17);
  CHECK((op.begin > read.definitions.process->start.wall_ns && op.begin < read.exit->time));
}

TEST_CASE("of communicators with one name, Register takes the one on the thread's device") {
  ReadBack read = Job([] {
                    for (const std::uint32_t device : {0, 1, 2}) create_comm("hccl_world_group", 0, 1, device);
                    HcclDfxOpInfo info{};
                    char name[] = "hccl_world_group";
                    HcclDfxRegOpInfoByCommId(name, &info);
                    HcclDiagRuntime runtime = HCCL_DIAG_RUNTIME_INIT;
                    runtime.current_device = [](std::int32_t* device) { return (*device = 1) - 1; };
                    hccl_diag_set_runtime(&runtime);
                    for (int times = 0; times < 2; ++times) HcclDfxRegOpInfoByCommId(name, &info);
                  }).capture();
  CHECK(std::vector{read.all<Op>(1).size(), read.all<Op>(2).size(), read.all<Op>(3).size()} ==
        std::vector<std::size_t>{0, 2, 1});
}

TEST_CASE("the facade's methods each give their own records") {
  Job([] {
    MirrorTaskManager tasks(create_comm("world"), "world");
    HcclCommProfiling profiling(0, &tasks);
    const auto records_of = [](auto call) {
      const std::uint64_t before = stand_in::records_accepted();
      call();
      hccl_diag_flush();
      return stand_in::records_accepted() - before;
    };
    HcclDfxOpInfo op{.opMode = 1, .opType = HCCL_DIAG_ALL_REDUCE};
    profiling.GetMirrorTaskManager()->SetCurrDfxOpInfo(op);
    tasks.AddTaskInfo(HCCL_DIAG_TASK_INIT);
    stand_in::start();
    profiling.UpdateProfStat();
    tasks.AddTaskInfo(HCCL_DIAG_TASK_INIT);

    REQUIRE(records_of([&] { profiling.ReportOp(1, false, false); }) == 1);
    REQUIRE(records_of([&] { profiling.ReportOp(1, false, true); }) == 4);
    REQUIRE(records_of([&] { profiling.ReportAllTasks(true); }) == 2);
    REQUIRE(records_of([&] { profiling.ReportMc2CommInfo({.streamsId = std::vector<std::uint32_t>(17)}); }) == 3);
    REQUIRE(records_of([] { stand_in::start(); }) == 2);

    stand_in::set_sink([](profapi::Aging, const void* record, std::uint32_t) {
      return static_cast<const profapi::ApiRecord*>(record)->thread == 1234 ? 0 : 1;
    });
    REQUIRE(records_of([&] { profiling.ReportKernel(1, "tag", "kernel", 1234, false); }) == 2);
    REQUIRE(HcclCommProfiling(0, nullptr).ReportKernel(1, "tag", "kernel", 1, false) == HCCL_E_PTR);
  }).expect_success();
}

TEST_CASE("launches are followed by their number, and messages by their number within the pair") {
  Job([] {
    HcclComm comm = create_comm("world", HCCL_DIAG_COMM_CAPTURE_ONLY, 3);
    const auto is_followed = [&](std::uint32_t kind, std::uint32_t peer = HCCL_DIAG_NO_RANK) {
      HcclDiagOp op = HCCL_DIAG_OP_INIT;
      op.kind = kind;
      op.peer = peer;
      HcclDiagLaunch launch = HCCL_DIAG_LAUNCH_INIT;
      launch.follow_every = 2;
      REQUIRE(hccl_diag_op_launch(comm, &op, &launch) == HCCL_SUCCESS);
      return launch.is_followed != 0;
    };
    REQUIRE((is_followed(HCCL_DIAG_BARRIER) && is_followed(HCCL_DIAG_SEND, 1) && is_followed(HCCL_DIAG_SEND, 2)));
    REQUIRE((!is_followed(HCCL_DIAG_BARRIER) && !is_followed(HCCL_DIAG_SEND, 1) && is_followed(HCCL_DIAG_BARRIER)));
  }).expect_success();
}

TEST_CASE("the calls of card.h refuse what they cannot mean") {
  Job([] {
    HcclComm comm = create_comm("world", HCCL_DIAG_COMM_CAPTURE_ONLY);
    HcclDiagOp op = HCCL_DIAG_OP_INIT;
    op.kind = HCCL_DIAG_BARRIER;
    HcclDiagLaunch launch = HCCL_DIAG_LAUNCH_INIT;
    launch.stream = 256;
    HcclDiagCardTime time = HCCL_DIAG_CARD_TIME_INIT;
    time.stage = HCCL_DIAG_CARD_ENDED;
    HcclDiagSpan span = HCCL_DIAG_SPAN_INIT;
    HcclDiagCreation creation = HCCL_DIAG_CREATION_INIT;
    creation.rank = creation.rank_count = 4;
    HcclComm pending = nullptr;
    constexpr HcclDiagToken never_issued = 2;
    for (const HcclResult result : {hccl_diag_op_launch(comm, &op, &launch),
                                    hccl_diag_op_on_card(comm, never_issued, &time), hccl_diag_card_note(comm, 99, 0),
                                    hccl_diag_span_begin(&span), hccl_diag_creation_begin(&creation, &pending)}) {
      REQUIRE(result == HCCL_E_PARA);
    }
    for (const HcclResult result : {hccl_diag_op_launch(comm, &op, nullptr), hccl_diag_op_on_card(nullptr, 2, &time),
                                    hccl_diag_span_end(nullptr), hccl_diag_creation_begin(nullptr, &pending)}) {
      REQUIRE(result == HCCL_E_PTR);
    }
  }).expect_success();
}
