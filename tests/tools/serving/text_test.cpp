#include <catch2/catch.hpp>

#include "io/error.hpp"
#include "serving/model/time_zone.hpp"
#include "serving/read/load.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

std::string date_in(std::string_view zone, double microseconds) {
  return std::string(TimeZone(zone).at(microseconds).to_microseconds());
}

TEST_CASE("offsets may be written in the usual ways") {
  for (const char* zone : {"UTC+5:45", "+05:45", "+0545", "gmt+05:45"}) {
    CHECK(date_in(zone, 12.75) == "1970-01-01 05:45:00:000012");
  }
  CHECK(date_in("utc", -1) == "1969-12-31 23:59:59:999999");
  for (const char* zone : {"", "+", "8", "+25", "+1:60", "UTC+-1", "../UTC", "Europe"})
    CHECK_THROWS_AS(TimeZone(zone), Error);
}

TEST_CASE("a named zone follows its summer time") {
  CHECK(date_in("Europe/Berlin", 1767225600e6) == "2026-01-01 01:00:00:000000");
  CHECK(date_in("Europe/Berlin", 1782864000e6) == "2026-07-01 02:00:00:000000");
}

TEST_CASE("JSON is rewritten as Python prints it") {
  std::string text;
  append_python_notation(R"([{"a":true,"b,":[null,false,1e-05]},"it's","'\"\\\n\u0001"])", text);
  CHECK(text == R"([{'a': True, 'b,': [None, False, 1e-05]}, "it's", '\'"\\\n\x01'])");
}

TEST_CASE("only ids that are integers change their spelling") {
  CHECK(plain_id("007") == "7");
  CHECK(plain_id("+000") == "0");
  CHECK(plain_id("00a7") == "00a7");
}

TEST_CASE("a name from the input cannot leave the output directory") {
  CHECK(as_file_name("../a/b") == "_._a_b");
  CHECK(as_file_name("") == "_");
}

}  // namespace
}  // namespace hccl_diag::serving
