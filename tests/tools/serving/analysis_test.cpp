#include "serving/analysis/analysis.hpp"

#include <catch2/catch.hpp>

#include "serving/analysis/requests.hpp"
#include "tests/tools/serving/recording_builder.hpp"

namespace hccl_diag::serving {
namespace {

std::optional<double> first_wait_in(const Recording& recording) {
  return Analysis(recording, {}).requests.at(0).total_wait();
}

TEST_CASE("without a dequeue, a wait ends when the request enters another queue") {
  CHECK(first_wait_in(recording_of({{10, 10, "Enqueue", R"({"rid": "a", "status": "waiting"})"},
                                    {25, 25, "Enqueue", R"({"rid": "a", "status": "running"})"}})) == 15);
}

TEST_CASE("a dequeue recorded after the next enqueue still ends its wait") {
  CHECK(first_wait_in(recording_of({{10, 10, "Enqueue", R"({"rid": "a", "status": "waiting"})"},
                                    {25, 25, "Enqueue", R"({"rid": "a", "status": "running"})"},
                                    {26, 26, "Dequeue", R"({"rid": "a", "status": "waiting"})"}})) == 16);
}

TEST_CASE("waits on two nodes are paired by process, even if their clocks make them overlap") {
  CHECK(first_wait_in(recording_of({{10, 10, "Enqueue", R"({"rid": "a"})", 1},
                                    {12, 12, "Enqueue", R"({"rid": "a"})", 2},
                                    {20, 20, "Dequeue", R"({"rid": "a"})", 1},
                                    {23, 23, "Dequeue", R"({"rid": "a"})", 2}})) == 21);
}

TEST_CASE("changes of state give the wait where no queue is recorded") {
  CHECK(first_wait_in(recording_of({{0, 0, "ReqState", R"({"rid": "a", "0+": 1})"},
                                    {5, 5, "ReqState", R"({"rid": "a", "0+": -1, "2+": 1})"},
                                    {9, 9, "ReqState", R"({"rid": "a", "2+": -1, "1+": 1})"},
                                    {11, 11, "ReqState", R"({"rid": "a", "1+": -1, "2+": 1})"}})) == 7);
}

TEST_CASE("a slow request's life is divided into stages without gap or overlap") {
  const Recording recording = recording_of({{0, 0, "httpReq", R"({"rid": "a"})"},
                                            {1, 1, "Enqueue", R"({"rid": "a"})"},
                                            {3, 4, "BatchSchedule", R"({"rid": [{"rid": "a", "iter": 0}]})"},
                                            {3, 3, "Dequeue", R"({"rid": "a"})"},
                                            {4, 7, "Execute", R"({"rid": [{"rid": "a", "iter": 0}]})"},
                                            {7, 15, "PullKVCache", R"({"rid": [{"rid": "a"}]})"},
                                            {47, 48, "BatchSchedule", R"({"rid": [{"rid": "a", "iter": 1}]})"},
                                            {48, 63, "Execute", R"({"rid": [{"rid": "a", "iter": 1}]})"},
                                            {127, 127, "httpRes", R"({"rid": "a"})"}});
  const Analysis analysis(recording, {});
  const std::vector<SlowRequest> slowest = find_slowest_requests(recording, analysis.batches, analysis.requests, 5);
  REQUIRE(slowest.size() == 1);
  CHECK(slowest[0].by_stage == std::array<double, 7>{1, 2, 4, 8, 16, 32, 64});
}

TEST_CASE("a forward's communication time is the union of its own process's collectives within it") {
  const Recording recording = recording_of({{100, 200, "forward", "{}", 1}, {100, 200, "forward", "{}", 2}});
  const auto between = [](std::int64_t start, std::int64_t end) {
    return Collective{.start_ns = start * 1000, .end_ns = end * 1000, .completion_known = true};
  };
  const CommunicationTime time(
      recording, {{.host = "node",
                   .pid = 1,
                   .collectives = {between(90, 110), between(130, 150), between(120, 140), between(195, 300)}},
                  {.host = "elsewhere", .pid = 2, .collectives = {between(100, 200)}}});
  CHECK(time.during(recording.events[0]) == 10 + 30 + 5);
  CHECK(time.during(recording.events[1]) == std::nullopt);
  CHECK_FALSE(time.counts_launches());
}

TEST_CASE("Student's t matches its table") {
  CHECK(student_t_975(1) == Approx(12.7062047362).epsilon(1e-10));
  CHECK(student_t_975(2) == Approx(4.3026527297).epsilon(1e-10));
  CHECK(student_t_975(5) == Approx(2.5705818356).epsilon(1e-10));
  CHECK(student_t_975(10'001) == Approx(student_t_975(10'000)).epsilon(2e-8));
}

}  // namespace
}  // namespace hccl_diag::serving
