#include "support/environment.hpp"

#include <catch2/catch.hpp>

#include "tests/support/fake_environment.hpp"

using hccl_diag::test::FakeEnvironment;

TEST_CASE("a number in range is taken, with blanks around it too") {
  FakeEnvironment fake{{"A", " 12\n"}, {"B", ""}};
  CHECK(fake.number("A", {1, 20}, 5) == 12);
  CHECK(fake.number("B", {1, 20}, 5) == 5);
  CHECK(fake.number("UNSET", {1, 20}, 5) == 5);
  CHECK(fake.warnings.empty());
}

TEST_CASE("a bad number gets one warning that names it, and the default") {
  const std::string value = GENERATE("0", "21", "-3", "1.5", "12 threads", "99999999999999999999999", "0x4");
  FakeEnvironment fake{{"COUNT", value}};
  CHECK(fake.number("COUNT", {1, 20}, 5) == 5);
  REQUIRE(fake.warnings.size() == 1);
  CHECK(fake.warnings[0] == "COUNT=\"" + value + "\" is not a number from 1 to 20; using 5");
}

TEST_CASE("a size may have a unit") {
  const auto bytes_of = [](const char* value) { return FakeEnvironment{{"S", value}}.bytes("S", {0, UINT64_MAX}, 7); };
  CHECK(bytes_of("100") == 100);
  CHECK(bytes_of("64k") == 65536);
  CHECK(bytes_of("3 MiB") == 3 << 20);
  CHECK(bytes_of("2GB") == std::uint64_t{2} << 30);
  CHECK(bytes_of("2X") == 7);
  CHECK(bytes_of("M") == 7);
  CHECK(bytes_of("99999999999G") == 7);
}

TEST_CASE("a choice ignores letter case, and a wrong word lists the right ones") {
  FakeEnvironment fake{{"GOOD", "Block"}, {"BAD", "sometimes"}};
  CHECK(fake.choice("GOOD", {"wait", "drop", "block"}) == 2);
  CHECK(fake.choice("BAD", {"wait", "drop", "block"}) == 0);
  CHECK(fake.warnings == std::vector<std::string>{"BAD=\"sometimes\" is none of wait, drop, block; using wait"});
}
