#include "backends/capture/writer/level_control.hpp"

#include <catch2/catch.hpp>

#include "backends/capture/format/control.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;
using namespace std::chrono_literals;

namespace {

struct Controlled {
  CaptureLevel after(std::chrono::milliseconds time) {
    control.tick(now += time);
    return control.level();
  }
  void command(CaptureLevel level, std::chrono::nanoseconds duration = {}) {
    file = encode_control({++id, level, static_cast<std::uint64_t>(duration.count())});
  }

  std::optional<std::string> file = "";
  int reads = 0;
  int warnings = 0;
  std::uint64_t id = 0;
  LevelControl::TimePoint now;
  LevelControl control{CaptureLevel::tasks, "file", [this] { return ++reads, file; },
                       [this](std::string_view) { ++warnings; }};
};

}  // namespace

TEST_CASE("the control file's format is fixed") {
  const Control control{0xabc, CaptureLevel::ops, 0x100};
  CHECK_THAT(encode_control(control), Catch::StartsWith("hccl-diag-control 1 0000000000000abc ops 100 "));
  CHECK(parse_control(encode_control(control)) == control);
}

TEST_CASE_METHOD(Controlled, "a level for a while ends by itself, at the last level that was set for good") {
  after(0s);
  command(CaptureLevel::ops);
  CHECK(after(1s) == CaptureLevel::ops);
  command(CaptureLevel::tasks, 60s);
  CHECK(after(1s) == CaptureLevel::tasks);
  command(CaptureLevel::off, 10s);
  CHECK(after(1s) == CaptureLevel::off);
  CHECK(control.expiry() == now + 10s);
  CHECK(after(9999ms) == CaptureLevel::off);
  CHECK(after(1ms) == CaptureLevel::ops);
  CHECK(after(100s) == CaptureLevel::ops);
  command(CaptureLevel::off, std::chrono::nanoseconds::max());
  after(1s);
  CHECK(after(1000h) == CaptureLevel::off);
}

TEST_CASE_METHOD(Controlled, "a command from before the start is never obeyed, even if it is unreadable at first") {
  if (GENERATE(false, true)) {
    file.reset();
    after(1s);
  }
  command(CaptureLevel::off);
  CHECK(after(1s) == CaptureLevel::tasks);
  CHECK(after(1s) == CaptureLevel::tasks);
  command(CaptureLevel::off);
  CHECK(after(1s) == CaptureLevel::off);
}

TEST_CASE_METHOD(Controlled, "a control file that is cut or changed anywhere changes nothing, and warns once") {
  after(0s);
  const std::string whole = encode_control({7, CaptureLevel::off, 0});
  for (std::size_t at = 0; at < whole.size(); ++at) {
    file = whole.substr(0, at);
    REQUIRE(after(1s) == CaptureLevel::tasks);
    file = whole;
    (*file)[at] ^= 1;
    REQUIRE(after(1s) == CaptureLevel::tasks);
  }
  CHECK(warnings == 1);
  file = whole;
  CHECK(after(1s) == CaptureLevel::off);
}

TEST_CASE_METHOD(Controlled, "a busy process reads the control file no more often than an idle one") {
  for (int tick = 0; tick < 1900; ++tick) after(1ms);
  CHECK(reads == 2);
}
