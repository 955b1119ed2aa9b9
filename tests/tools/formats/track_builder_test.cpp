#include "formats/source/track_builder.hpp"

#include <catch2/catch.hpp>

namespace hccl_diag::test {
namespace {

using namespace collectives;

TEST_CASE("kernels past the limit are merged, and keep their totals and the long gap") {
  TrackBuilder builder(1000);
  constexpr Time count = 50'000;
  for (Time turn = 0; turn < count; ++turn) {
    const Time index = turn * 7919 % count;
    const Time begin = 1 + index * 10'000 + (index >= count / 2 ? second : 0);
    builder.add_work(7, {begin, begin + 6000}, "kernel");
  }
  RankRecord rank;
  CHECK(builder.finish(rank).merged_within > 0);
  const Track& track = rank.tracks.at(0);
  CHECK(track.spans.size() <= 1010);

  KernelTotal total = track.merged_kernels.at(0).second;
  double work = 0;
  for (const Span& span : track.spans) {
    CHECK(span.end - span.begin < second);
    work += static_cast<double>(span.end - span.begin) * span.density();
    if (span.name != NameId::none) total += KernelTotal::of_one(span.end - span.begin);
  }
  CHECK(work == Approx(count * 6000).epsilon(1e-3));
  CHECK(total.count == count);
  CHECK(total.time == count * 6000);
}

TEST_CASE("of too many ranges the longest stay") {
  TrackBuilder builder(400);
  for (Time index = 1; index <= 5000; ++index) {
    builder.add_range(1, {index * millisecond, index * millisecond + (index == 7 ? 90'000 : index % 100)},
                      SpanKind::host_work, index == 7 ? "long" : "short");
  }
  RankRecord rank;
  CHECK(builder.finish(rank).shortest_range > 0);
  CHECK(rank.tracks.at(0).spans.size() < 100);
  CHECK(rank.name(rank.tracks.at(0).spans.at(0).name) == "long");
}

TEST_CASE("only the outermost of a host's nested operators is work") {
  TrackBuilder builder(100);
  builder.add_work(1, {.begin = 12, .end = 18, .taken_at = TakenAt::host}, "inner");
  builder.add_work(1, {.begin = 10, .end = 20, .taken_at = TakenAt::host}, "outer");
  RankRecord rank;
  builder.finish(rank);
  REQUIRE(rank.tracks.at(0).spans.size() == 1);
  CHECK(rank.name(rank.tracks[0].spans[0].name) == "outer");
}

}  // namespace
}  // namespace hccl_diag::test
