// Communicators are made and destroyed while other threads call. `scripts/sanitize` runs these under ThreadSanitizer.
#include <atomic>
#include <catch2/catch.hpp>
#include <thread>

#include "support/loaded_library.hpp"
#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;

namespace {

constexpr std::uint32_t comms_per_maker = 300;

/// Repeats a call on a thread of its own, from before the constructor returns until it is destroyed.
class RepeatedCall {
 public:
  explicit RepeatedCall(const std::function<void()>& call)
      : thread_([this, call](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(50))) {
            call();
            has_called_.store(true, std::memory_order_relaxed);
          }
        }) {
    await([&] { return has_called_.load(); });
  }

 private:
  std::atomic<bool> has_called_ = false;
  std::jthread thread_;
};

HcclResult register_counting(std::string name, std::uint64_t count) {
  HcclDfxOpInfo info{};
  info.dataCount = count;
  return HcclDfxRegOpInfoByCommId(name.data(), &info);
}

/// Each op of these tests has its communicator's rank as its count. Returns how many ops each rank has.
std::map<Rank, std::size_t> check_ops_are_in_their_own_comms(ReadBack& read) {
  std::map<Rank, std::size_t> ops;
  std::size_t misplaced = 0;
  for (const auto& [id, comm] : read.definitions.comms) {
    for (const Op& op : read.all<Op>(id)) {
      if (op.count != comm.rank) ++misplaced;
      if (comm.role == CommRole::ordinary) ++ops[comm.rank];
    }
  }
  CHECK(misplaced == 0);
  return ops;
}

HcclComm hccl_comm_with_rank(std::uintptr_t rank) { return reinterpret_cast<HcclComm>(rank); }

thread_local std::int32_t device_of_thread = 0;

/// Devices 1 and 2 each make and destroy communicators at two addresses, while device 0 keeps one of the same name.
void churn_observed_comms() {
  void (*use)(HcclComm) = nullptr;
  REQUIRE(LoadedLibrary::load(THREADED_HCOMM).bind(use, "stand_in_use"));
  HcclDiagRuntime runtime = HCCL_DIAG_RUNTIME_INIT;
  runtime.current_device = [](std::int32_t* device) {
    *device = device_of_thread;
    return 0;
  };
  REQUIRE(hccl_diag_set_runtime(&runtime) == HCCL_SUCCESS);
  const auto register_on = [&](Rank rank) {
    use(hccl_comm_with_rank(rank));
    bench::expect_success(register_counting("world", rank));
  };

  const RepeatedCall steady([&] { register_on(1); });
  // A graph may be replayed after the communicators of its ops are gone.
  const RepeatedCall replays([] {
    for (Rank rank = 2; rank <= 5; ++rank) {
      HcclDiagOp op = HCCL_DIAG_OP_INIT;
      op.kind = HCCL_DIAG_GRAPH_REPLAY;
      op.count = rank;
      HcclDiagLaunch launch = HCCL_DIAG_LAUNCH_INIT;
      launch.mode = HCCL_DIAG_LAUNCH_REPLAY;
      const HcclResult result = hccl_diag_op_launch(hccl_comm_with_rank(rank), &op, &launch);
      if (result != HCCL_E_PTR) bench::expect_success(result);
    }
  });
  const auto make_and_destroy = [&](std::uint32_t device) {
    device_of_thread = static_cast<std::int32_t>(device);
    HcclResult (*destroy)(HcclComm) = nullptr;
    LoadedLibrary::find(HCCL_DIAG_LIBRARY).bind(destroy, "HcclCommDestroy");
    for (std::uint32_t made = 0; made < comms_per_maker; ++made) {
      const Rank rank = 2 * device + made % 2;
      register_on(rank);
      bench::expect_success(destroy(hccl_comm_with_rank(rank)));
      if (made % 10 == 0) hccl_diag_flush();  // This frees the lanes for reuse.
    }
  };
  const std::jthread first(make_and_destroy, 1);
  const std::jthread second(make_and_destroy, 2);
}

void churn_own_comms() {
  std::atomic<HcclComm> latest[2] = {};
  const RepeatedCall by_name([] {
    for (const Rank rank : {0U, 1U}) register_counting(std::to_string(rank), rank);
  });
  const RepeatedCall by_handle([&] {
    for (const Rank rank : {0U, 1U}) {
      HcclDiagOp op = HCCL_DIAG_OP_INIT;
      op.kind = HCCL_DIAG_BARRIER;
      op.count = rank;
      HcclDiagToken token = 0;
      const HcclResult result = hccl_diag_op_begin(latest[rank], &op, &token);
      if (result != HCCL_E_PTR) bench::expect_success(result);
    }
  });
  const auto make_and_destroy = [&](Rank rank) {
    const std::string name = std::to_string(rank);
    HcclDiagComm description = HCCL_DIAG_COMM_INIT;
    description.name = name.c_str();
    description.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
    description.rank = rank;
    description.rank_count = 2;
    for (std::uint32_t made = 0; made < comms_per_maker; ++made) {
      HcclComm comm = nullptr;
      bench::expect_success(hccl_diag_comm_create(&description, &comm));
      latest[rank] = comm;
      bench::expect_success(register_counting(name, rank));
      if (made % 10 == 0) hccl_diag_flush();
      bench::expect_success(hccl_diag_comm_destroy(comm));
    }
  };
  const std::jthread first(make_and_destroy, 0);
  const std::jthread second(make_and_destroy, 1);
}

}  // namespace

TEST_CASE("while HCCL's communicators come and go, each op of another thread lands in its own communicator or none") {
  ReadBack read = Job(churn_observed_comms, {{"HCCL_DIAG_ON_FULL", "block"}}).capture();
  std::map<Rank, std::size_t> ops = check_ops_are_in_their_own_comms(read);
  CHECK(ops[1] > 0);
  for (Rank rank = 2; rank <= 5; ++rank) CHECK(ops[rank] == comms_per_maker / 2);
}

TEST_CASE("while our communicators come and go, each op of another thread lands in its own communicator or none") {
  ReadBack read = Job(churn_own_comms, {{"HCCL_DIAG_ON_FULL", "block"}}).capture();
  std::map<Rank, std::size_t> ops = check_ops_are_in_their_own_comms(read);
  CHECK(ops[0] >= comms_per_maker);
  CHECK(ops[1] >= comms_per_maker);
}
