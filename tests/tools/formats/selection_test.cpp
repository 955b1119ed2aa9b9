#include "formats/source/selection.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;

constexpr Time hour = 3600 * second;

TEST_CASE("durations have units, and seconds by default") {
  CHECK(parse_duration("90") == 90 * second);
  CHECK(parse_duration("1.5m") == 90 * second);
  CHECK(parse_duration("2h30min") == 9000 * second);
  CHECK(parse_duration("250 ms") == 250 * millisecond);
  for (const char* text : {"", "m", "5x", "-1s", "1h30", "999999999d"}) {
    CHECK_THROWS_WITH(parse_duration(text), Catch::Contains("is not a duration"));
  }
}

TEST_CASE("moments are dates, times of day, or distances from the job's ends") {
  const Period job{script_epoch + 10 * hour, script_epoch + 40 * hour};
  const auto at = [&](const char* text) { return Moment::parse(text).resolve(job); };
  CHECK(at("2026-01-02T03:00:01.5Z") == script_epoch + 27 * hour + 1500 * millisecond);
  CHECK(at("2026-01-02 08:00+08:00") == script_epoch + 24 * hour);
  CHECK(at("2026-01-02 08:00 +0800") == script_epoch + 24 * hour);
  CHECK(at("2026-01-02") == at("2026-01-02 00:00"));
  CHECK(at("@1767225600") == script_epoch);
  CHECK(at("+1h") == job.begin + hour);
  CHECK(at("1h") == job.begin + hour);
  CHECK(at("-1h") == job.end - hour);
  CHECK(at("14:00Z") == script_epoch + 38 * hour);
  CHECK(at("17:00Z") == script_epoch + 17 * hour);
  CHECK(at("12:00-05") == script_epoch + 17 * hour);
  for (const char* text : {"", "noon", "25:00", "14:00 sharp", "2026-02-30", "2026-01-02 14", "2026-01-02T",
                           "14:00:", "14:00:61", "14:00+15", "1969-12-31"}) {
    CHECK_THROWS_WITH(Moment::parse(text), Catch::Contains("is not a time"));
  }
}

TEST_CASE("a time of day outside the job is the nearest to it") {
  const Period job{script_epoch + 10 * hour, script_epoch + 11 * hour};
  CHECK(Moment::parse("09:00Z").resolve(job) == script_epoch + 9 * hour);
  CHECK(Moment::parse("12:00Z").resolve(job) == script_epoch + 12 * hour);
}

TEST_CASE("the last stretch ends with the job or at the given time") {
  const Period job{100 * second, 200 * second};
  CHECK(Selection{.last = 10 * second}.window(job) == Period{190 * second, end_of_time});
  CHECK(Selection{.until = Moment::parse("+50"), .last = 10 * second}.window(job) ==
        Period{140 * second, 150 * second});
  CHECK_THROWS(Selection{.since = Moment::parse("+2"), .until = Moment::parse("+1")}.window(job));
}

TEST_CASE("ranks are listed singly and in ranges") {
  const RankSet ranks = RankSet::parse("0-3, 7");
  CHECK((ranks.contains(3) && ranks.contains(7) && !ranks.contains(4)));
  for (const char* text : {"", "3-1", "1,", "-1", "a", "12345678901"}) {
    CHECK_THROWS_WITH(RankSet::parse(text), Catch::Contains("is not a list of ranks"));
  }
}

}  // namespace
}  // namespace hccl_diag::test
