#include "io/console.hpp"

#include <catch2/catch.hpp>

namespace hccl_diag {

TEST_CASE("printable spells out terminal escapes and keeps other text") {
  CHECK(printable("a\x1b[2Jb\r") == "a\\x1b[2Jb\\x0d");
  CHECK(printable("通信\n") == "通信\n");
}

}  // namespace hccl_diag
