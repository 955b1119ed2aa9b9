#include <catch2/catch.hpp>

#include "serving_recorder/config/config_file.hpp"
#include "serving_recorder/config/shared_minute.hpp"
#include "support/saved_text/repair.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::serving_recorder {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

std::string as_utf16(std::u16string_view text) {
  std::string bytes;
  for (const char16_t unit : text) bytes += {static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST_CASE("a settings file reads the same however it was saved") {
  const std::string bytes = GENERATE(
      std::string(R"({"enable": 1, "prof_dir": "/数据 a", "profiler_level": "L2", "domain": "A;B", "timelimit": 5})"),
      std::string("\xEF\xBB\xBF\r\n{\r\n\"enable\": 1, // on\r\n\"prof_dir\": \"/数据 a\",\r\n\"profiler_level\": 30,"
                  "\"domain\": \"A；B;\", \"timelimit\": 5.0,\r\n}\r\n"),
      std::string("{\"Enable\": 1, \"PROF_DIR\": \"/\xCA\xFD\xBE\xDD a\", \"profiler_level\": \" detailed\", "
                  "\"domain\": \"A, B\", \"timelimit\": \"5\"}"),
      as_utf16(u"\uFEFF{\"enable\": 1, \"prof_dir\": \"/数据 a\", \"profiler_level\": \"30\", \"domain\": \"A;B\", "
               u"\"timelimit\": 5}"));
  const auto [settings, warnings] = parse_settings(bytes);
  CHECK(warnings.empty());
  CHECK(settings.enable);
  CHECK(settings.directory == "/数据 a");
  CHECK(settings.level == 30);
  CHECK(settings.domains == std::set<std::string>{"A", "B"});
  CHECK(settings.time_limit == 5s);
}

TEST_CASE("a bad value is named and keeps its default") {
  const auto [settings, warnings] = parse_settings(
      R"({"enable": true, "profiler_level": "loud", "timelimit": "1,5", "profiler_step_num": 1e30, "domian": "A"})");
  REQUIRE(warnings.size() == 5);
  CHECK(warnings.front() == R"("enable" must be 0 or 1, without quotes)");
  CHECK(warnings.back() == R"("domian" is not a setting)");
  CHECK((!settings.enable && settings.level == 20 && !settings.time_limit && !settings.step_limit));
}

TEST_CASE("limits are held to their range") {
  const Settings settings = parse_settings(R"({"timelimit": 99999, "profiler_step_num": -7})").settings;
  CHECK(settings.time_limit == 7200s);
  CHECK(settings.step_limit == 0);
}

TEST_CASE("what is no JSON object is refused with its cause") {
  CHECK_THROWS_WITH(parse_settings("{“enable”：1}"), Contains("full-width"));
  CHECK_THROWS_WITH(parse_settings("enable=1"), "is not JSON");
  CHECK_THROWS_WITH(parse_settings("[1]"), "is not a valid JSON object");
  CHECK_THROWS_AS(parse_settings(std::string(60'000, '[')), MalformedText);
}

TEST_CASE("switching off changes one digit, in any encoding") {
  const test::TempDir directory;
  const auto content = [](char16_t digit) {
    return as_utf16(std::u16string(u"\uFEFF{\"metric_enable\": 1, /* 开 */ \"enable\" :\r\n ") + digit + u"}");
  };
  ConfigFile file(test::write_file(directory / "c.json", content(u'1')), [](std::string_view text) { FAIL(text); });
  file.refresh();
  REQUIRE(file.settings().enable);
  file.switch_off();
  CHECK_FALSE(file.settings().enable);
  CHECK(test::read_file(file.path()) == content(u'0'));
}

TEST_CASE("a file that is empty for one poll, as while an editor saves it, goes unremarked") {
  const test::TempDir directory;
  std::vector<std::string> warnings;
  ConfigFile file(directory / "c.json", [&](std::string_view text) { warnings.emplace_back(text); });
  const auto poll = [&](std::string_view content) {
    test::write_file(file.path(), content);
    file.refresh();
    return file.settings().enable;
  };
  CHECK(poll(R"({"enable": 1})"));
  CHECK(poll(""));
  CHECK_FALSE(poll(R"({"enable": 0})"));
  CHECK(warnings.empty());

  for (int polls = 0; polls < 3; ++polls) CHECK_FALSE(poll(R"({"enable": 1})" + std::string(70'000, ' ')));
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], Contains("limit of 64 KiB"));
}

TEST_CASE("those who share a settings file take the minute of the first, for as long as any of them records") {
  const test::TempDir directory;
  const std::string path = test::write_file(directory / "c.json", "{}");
  std::optional<SharedMinute> first(std::in_place, path, 6000);
  std::optional<SharedMinute> second(std::in_place, path, 6130);
  first.reset();
  CHECK(SharedMinute(path, 9000).time() == 6000);
  second.reset();
  CHECK(SharedMinute(path, 9000).time() == 9000);
  CHECK(SharedMinute("", 9059).time() == 9000);
}

}  // namespace
}  // namespace hccl_diag::serving_recorder
