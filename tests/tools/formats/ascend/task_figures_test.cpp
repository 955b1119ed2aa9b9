#include <algorithm>
#include <catch2/catch.hpp>
#include <map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/read_profile.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::ascend {
namespace {

Task task_at(std::int64_t start_us, std::int64_t duration_us, std::string_view name, std::int32_t peer,
             std::uint64_t bytes = 0, std::string_view link = "", std::int32_t plane = 0) {
  return {.name = name,
          .transport = name == "RDMASend" ? "RDMA" : "SDMA",
          .link = link,
          .begin_ns = start_us * 1000,
          .end_ns = (start_us + duration_us) * 1000,
          .bytes = bytes,
          .plane = plane,
          .local_rank = 0,
          .remote_rank = peer,
          .rdma_payload = name == "RDMASend" && bytes > 4};
}

/// A wait, a local copy, a copy over HCCS, a wait and an RDMA transfer, with a second copy on a side plane.
Profile mixed_op() {
  Profile profile;
  profile.tasks = {task_at(0, 100, "Notify_Wait", 3),
                   task_at(110, 20, "Memcpy", -1, 4'000'000, "ON_CHIP"),
                   task_at(140, 2000, "Memcpy", 1, 40'000'000, "HCCS"),
                   task_at(140, 500, "Reduce_Inline", 3, 8'000'000, "HCCS", 1),
                   task_at(2150, 50, "Notify_Wait", 3),
                   task_at(2210, 5, "RDMASend", 2, 1'000'000, "ROCE"),
                   task_at(2220, 5, "RDMASend", 2, 4, "ROCE"),
                   task_at(2230, 60, "Notify_Wait", 2),
                   task_at(2295, 5, "RDMASend", 2, 4, "ROCE"),
                   task_at(2305, 5, "Notify_Wait", 2)};
  profile.timed_ops = {{.key = {"step", "hcom_allReduce__662_0_1", "662"}, .end_ns = 2'310'000, .tasks = {0, 10}}};
  return profile;
}

using Figures = std::vector<double>;

Figures traffic_figures(const Profile& profile, const Op& op, std::string_view transport) {
  for (const Traffic& traffic : op.traffic.of(profile.traffic)) {
    if (traffic.transport != transport) continue;
    return {traffic.megabytes, traffic.ms, traffic.bandwidth, traffic.large_packet_ratio, 1.0 * traffic.packets.count};
  }
  return {};
}

}  // namespace

TEST_CASE("an op's time splits into transit, wait and idle on its main plane") {
  Profile profile = mixed_op();
  derive_all_figures(profile);
  const OpTimes& times = profile.ops.at(0).times;
  CHECK_THAT((Figures{times.elapse_ms, times.transit_ms, times.wait_ms, times.synchronization_ms, times.idle_ms,
                      times.wait_ratio, times.synchronization_ratio}),
             Catch::Approx(Figures{2.31, 2.1, 0.15, 0.1, 0.06, 0.0667, 0.0455}));
}

TEST_CASE("traffic and links add up over all planes") {
  Profile profile = mixed_op();
  std::vector<Link> links;
  const Op op = figures_from_tasks(profile.timed_ops[0], profile, links);
  CHECK_THAT(traffic_figures(profile, op, "HCCS"), Catch::Approx(Figures{48, 2.5, 19.2, 0.5, 2}));
  CHECK_THAT(traffic_figures(profile, op, "RDMA"), Catch::Approx(Figures{1, 0.1, 10, 1, 1}));
  CHECK_THAT(traffic_figures(profile, op, "SDMA"), Catch::Approx(Figures{48, 2.5, 19.2, 0, 0}));

  std::map<std::int32_t, std::pair<std::string_view, double>> bandwidths;
  for (const Link& link : links) bandwidths[link.target] = {link.transport, rounded_ratio(link.megabytes, link.ms)};
  CHECK(bandwidths ==
        decltype(bandwidths){{0, {"LOCAL", 200}}, {1, {"HCCS", 20}}, {2, {"RDMA", 10}}, {3, {"HCCS", 16}}});
}

TEST_CASE("a payload without its whole handshake is no transfer, unless the op is a send") {
  Profile profile = mixed_op();
  profile.timed_ops[0].tasks.count = 8;
  derive_all_figures(profile);
  CHECK(traffic_figures(profile, profile.ops[0], "RDMA").empty());

  profile.timed_ops[0].key.p2p = true;
  derive_all_figures(profile);
  CHECK(traffic_figures(profile, profile.ops[0], "RDMA").at(1) == Approx(0.08));
}

TEST_CASE("a copy over Unified Bus is a transfer") {
  Profile profile = mixed_op();
  profile.tasks[2].transport = profile.tasks[2].link = GENERATE("UB", "UBoE");
  derive_all_figures(profile);
  CHECK(profile.ops[0].times.transit_ms == Approx(2.1));
  CHECK_THAT(traffic_figures(profile, profile.ops[0], "UB"), Catch::Approx(Figures{40, 2, 20, 1, 1}));
}

TEST_CASE("figures from real tasks equal those that msprof stored") {
  const auto samples = test::shared_path_or_skip("samples/ascend");
  if (!samples) return;
  const auto folders =
      find_profiles(*samples / GENERATE("ddp-text-level1", "ddp-db-level1"), [](auto warning) { FAIL(warning); });
  REQUIRE(folders.size() == 2);
  for (const ProfileFolder& folder : folders) {
    Profile profile = read_profile(folder, Timeline::always);
    const std::vector<Op> stored = profile.ops;
    derive_all_figures(profile);
    REQUIRE(stored.size() == 4);
    REQUIRE(profile.ops.size() == 4);
    for (std::size_t index = 0; index < stored.size(); ++index) {
      for (const auto field :
           {&OpTimes::elapse_ms, &OpTimes::transit_ms, &OpTimes::wait_ms, &OpTimes::synchronization_ms}) {
        CHECK(profile.ops[index].times.*field == Approx(stored[index].times.*field).margin(5e-6).epsilon(0));
      }
      CHECK_THAT(traffic_figures(profile, profile.ops[index], "HCCS"),
                 Catch::Approx(traffic_figures(profile, stored[index], "HCCS")).epsilon(1e-4));
    }
  }
}

}  // namespace hccl_diag::ascend
