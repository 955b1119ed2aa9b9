// The device library as a kernel library would use it: this program supplies the weak symbols. What a scenario can
// express is tested through hccl-diag-replay instead.
#include <malloc.h>

#include <catch2/catch.hpp>
#include <cstdio>
#include <cstring>
#include <hccl_diag/comm_profiling_lite.hpp>
#include <string>

namespace {

constexpr std::uint64_t both_switches = 0x18;
constexpr std::uint64_t thread = 0x7000;

struct Card {
  HcclComm current = nullptr;
  std::uint64_t features = 0;
  std::int32_t report_result = 0;
  HcclResult queue_result = HCCL_SUCCESS;
  std::size_t records = 0;
  unsigned char last_record[256] = {};
} card;

template <class Number>
Number last_record_at(std::size_t offset) {
  Number value;
  std::memcpy(&value, card.last_record + offset, sizeof value);
  return value;
}

/// The current communicator, with one thread.
class Kernel {
 public:
  explicit Kernel(std::uint32_t flags = 0) {
    card = {};
    hccl_diag_device_poll();
    HcclDiagDeviceAdapter adapter = HCCL_DIAG_DEVICE_ADAPTER_INIT;
    adapter.current_comm = [] { return card.current; };
    adapter.notify_id = [](std::uint64_t, std::uint32_t, std::uint32_t* id) { return *id = 9, HCCL_SUCCESS; };
    adapter.next_task =
        adapter.last_task = [](std::uint64_t, std::uint32_t*, std::uint32_t*) { return card.queue_result; };
    REQUIRE(hccl_diag_device_set_adapter(&adapter) == HCCL_SUCCESS);
    HcclDiagComm description = HCCL_DIAG_COMM_INIT;
    description.name = name;
    description.flags = flags;
    REQUIRE(hccl_diag_device_comm_create(&description, &comm) == HCCL_SUCCESS);
    REQUIRE(hccl_diag_device_add_thread(comm, thread) == HCCL_SUCCESS);
    card.current = comm;
  }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() { hccl_diag_device_comm_destroy(comm); }

  HcclResult add_task(std::uint32_t id) const {
    HcclDiagDeviceTask task = HCCL_DIAG_DEVICE_TASK_INIT;
    task.id = id;
    return hccl_diag_device_add_task(comm, thread, &task);
  }

  /// Whether every call succeeded.
  bool run(std::uint32_t tasks, std::uint64_t count = 1) {
    HcclDfxOpInfo op{.opType = HCCL_DIAG_ALL_REDUCE, .dataCount = count, .cpuTsThread = thread};
    int errors = HcclDfxRegOpInfoByCommId(name, &op);
    errors |= HcommProfilingReportKernelStartTask(thread, name);
    for (std::uint32_t id = 0; id < tasks; ++id) errors |= add_task(id);
    errors |= HcommProfilingReportKernelEndTask(thread, name);
    return (errors | HcommProfilingReportDeviceOp(name)) == 0;
  }

  void save(int op) {
    REQUIRE(HcommRegOpInfo(name, &op, sizeof op) == HCCL_SUCCESS);
    REQUIRE(HcommRegOpTaskException(name, [](const void* info, char* text, std::size_t size) {
              std::snprintf(text, size, "op %d", *static_cast<const int*>(info));
            }) == HCCL_SUCCESS);
  }

  std::string describe(std::uint32_t task) const {
    char text[16];
    return hccl_diag_device_describe_task(comm, 0, task, text, sizeof text) == HCCL_SUCCESS ? text : "unknown";
  }

  char name[6] = "world";
  HcclComm comm = nullptr;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
std::int32_t AdprofReportAdditionalInfo(std::uint32_t, const void* record, std::uint32_t size) {
  std::memcpy(card.last_record, record, size);
  ++card.records;
  return card.report_result;
}
std::uint64_t AdprofGetHashId(const char*, std::size_t size) { return size; }
std::int32_t AdprofCheckFeatureIsOn(std::uint64_t feature) { return (card.features & feature) != 0 ? 1 : 0; }
}

namespace aicpu {
int GetTaskAndStreamId(std::uint64_t& task, std::uint32_t& stream) {
  task = 1234;
  stream = 56;
  return 0;
}
}  // namespace aicpu
#pragma GCC visibility pop

TEST_CASE(
    "the first kernel after profiling starts is reported as its own op, with the AICPU's ids and the CPU's clock") {
  Kernel kernel;
  CHECK(kernel.run(0, 111));
  CHECK(card.records == 0);

  card.features = both_switches;
  CHECK(kernel.run(0, 222));
  CHECK(card.records == 3);
  CHECK(last_record_at<std::uint64_t>(16) != 0);
  CHECK(last_record_at<std::uint64_t>(24 + 10) == 222);
  CHECK(last_record_at<std::uint16_t>(24 + 30) == 56);
  CHECK(last_record_at<std::uint32_t>(24 + 32) == 1234);
}

TEST_CASE("memory does not grow with tasks or ops") {
  Kernel kernel;
  card.features = both_switches;
  const std::size_t before = mallinfo2().uordblks;
  const bool succeeded = kernel.run(10'000) && kernel.run(10'000);
  const std::size_t after = mallinfo2().uordblks;
  CHECK(succeeded);
  CHECK(after == before);
  CHECK(card.records == 2 * (5000 + 3));
}

TEST_CASE("refused records are counted, and fail no call") {
  Kernel kernel;
  HcclDiagLoss before = HCCL_DIAG_LOSS_INIT;
  HcclDiagLoss after = HCCL_DIAG_LOSS_INIT;
  hccl_diag_device_get_loss(&before);
  card.features = both_switches;
  card.report_result = 6;
  CHECK(kernel.run(4));
  hccl_diag_device_get_loss(&after);
  CHECK(after.refused_records - before.refused_records == 5);
}

TEST_CASE("a kernel's end returns the send queue's error") {
  Kernel kernel;
  card.features = both_switches;
  card.queue_result = HCCL_E_DRV;
  CHECK(HcommProfilingReportKernelStartTask(thread, kernel.name) == HCCL_SUCCESS);
  CHECK(HcommProfilingReportKernelEndTask(thread, kernel.name) == HCCL_E_DRV);
  CHECK(card.records == 0);
}

TEST_CASE("a faulted task is described by its own op, until the ring has gone round") {
  Kernel kernel(HCCL_DIAG_COMM_LEGACY);
  kernel.add_task(0);
  kernel.save(100);
  kernel.add_task(1);
  kernel.save(200);
  kernel.add_task(2);
  hccl_diag_device_report_tasks(kernel.comm);
  CHECK(kernel.describe(0) == "unknown");
  CHECK(kernel.describe(1) == "op 100");
  CHECK(kernel.describe(3) == "unknown");

  for (int op = 0; op < 2047; ++op) kernel.save(op);
  CHECK(kernel.describe(1) == "unknown");
  CHECK(kernel.describe(2) == "op 200");

  // This takes the slot of op 200, and not its callback.
  HcommRegOpInfo(kernel.name, kernel.name, 1);
  kernel.add_task(3);
  CHECK(kernel.describe(3) == "unknown");
}

TEST_CASE("op info is checked as HCCL checks it") {
  static char info[2049];
  const auto describe = [](const void*, char*, std::size_t) {};
  SECTION("on a 910-series communicator") {
    Kernel kernel(HCCL_DIAG_COMM_LEGACY);
    CHECK(HcommRegOpInfo(kernel.name, info, 2048) == HCCL_SUCCESS);
    CHECK(HcommRegOpInfo(kernel.name, info, (std::size_t{1} << 32) + 1) == HCCL_SUCCESS);
    CHECK(HcommRegOpInfo(kernel.name, info, 2049) == HCCL_E_PARA);
    CHECK(HcommRegOpInfo(kernel.name, info, 0) == HCCL_E_PARA);
    CHECK(HcommRegOpInfo(nullptr, info, 1) == HCCL_E_PTR);
    CHECK(HcommRegOpInfo(kernel.name, nullptr, 1) == HCCL_E_PTR);
    CHECK(HcommRegOpTaskException(kernel.name, nullptr) == HCCL_E_PTR);
  }
  SECTION("on any other") {
    Kernel kernel;
    CHECK(HcommRegOpInfo(kernel.name, info, 1) == HCCL_E_PTR);
    CHECK(HcommRegOpTaskException(kernel.name, describe) == HCCL_E_PTR);
  }
}

TEST_CASE("a destroyed communicator, an unknown thread and a bad struct are refused") {
  Kernel kernel;
  HcclDiagDeviceTask task = HCCL_DIAG_DEVICE_TASK_INIT;
  CHECK(hccl_diag_device_add_task(kernel.comm, thread + 1, &task) == HCCL_E_PTR);
  CHECK(hccl_diag_device_add_task(kernel.comm, thread, nullptr) == HCCL_E_PTR);
  task.type = 23;
  CHECK(hccl_diag_device_add_task(kernel.comm, thread, &task) == HCCL_E_PARA);
  const HcclDiagDeviceAdapter incomplete = HCCL_DIAG_DEVICE_ADAPTER_INIT;
  CHECK(hccl_diag_device_set_adapter(&incomplete) == HCCL_E_PTR);

  card.features = both_switches;
  hccl_diag_device_poll();
  CHECK(hccl_diag_device_comm_destroy(kernel.comm) == HCCL_SUCCESS);
  CHECK(kernel.add_task(1) == HCCL_E_PTR);
  CHECK(HcommProfilingReportDeviceOp(kernel.name) == HCCL_E_PTR);
}

TEST_CASE("the facade reports tasks once it has read the switches") {
  Kernel kernel;
  hccl_diag::MirrorTaskManagerLite tasks(kernel.comm);
  hccl_diag::HcclCommProfilingLite profiling(0, &tasks);
  card.features = both_switches;
  const auto report_one = [&] {
    profiling.GetMirrorTaskManagerLite()->AddTaskInfo(thread, HCCL_DIAG_DEVICE_TASK_INIT);
    profiling.ReportAllTasks();
  };

  report_one();
  CHECK(card.records == 0);
  profiling.UpdateProfStat();
  report_one();
  CHECK(card.records == 1);
  CHECK(last_record_at<std::uint32_t>(12) == 116);

  hccl_diag::HcclCommProfilingLite(0, nullptr).ReportAllTasks();
  CHECK(card.records == 1);
}
