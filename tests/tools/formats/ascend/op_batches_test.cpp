#include "formats/ascend/files/op_batches.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "io/input/json.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::ascend {
namespace {

constexpr std::size_t op_count = 20'000;

std::string long_file() {
  std::string ops;
  for (std::size_t index = 0; index < op_count; ++index) {
    ops += fmt::format(R"({}"op{}": {{"Communication Time Info": {{"a": 1, "b": 2}}}})", index == 0 ? "" : ", ", index);
  }
  return R"({"step\"1": {"p2p": {}, "collective": {)" + ops + "}}}";
}

}  // namespace

TEST_CASE("a long file comes in batches that have its form and, together, all its ops") {
  const test::TempDir dir;
  test::write_file(dir / "ops.json", long_file());
  std::size_t batches = 0;
  std::size_t ops = 0;
  CHECK(for_each_op_batch(dir / "ops.json", UINT64_MAX, [&](simdjson::dom::element batch) {
    ++batches;
    ops += simdjson::dom::object(batch["step\"1"]["collective"]).size();
  }));
  CHECK(batches > 4);
  CHECK(ops == op_count);
}

TEST_CASE("a file that is cut short or past the limit is left to the caller") {
  const test::TempDir dir;
  const std::string text = long_file();
  test::write_file(dir / "short.json", text.substr(0, text.size() - 1));
  test::write_file(dir / "whole.json", text);
  CHECK_FALSE(for_each_op_batch(dir / "short.json", UINT64_MAX, [](simdjson::dom::element) {}));
  CHECK_FALSE(for_each_op_batch(dir / "whole.json", text.size() - 1, [](simdjson::dom::element) { FAIL(); }));
}

}  // namespace hccl_diag::ascend
