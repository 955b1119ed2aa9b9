#include "formats/flight_recorder/pickle.hpp"

#include <catch2/catch.hpp>

namespace hccl_diag::test {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using collectives::pickle_to_json;

std::string repeated(const std::string& part, std::size_t count) {
  std::string whole;
  for (std::size_t turn = 0; turn < count; ++turn) whole += part;
  return whole;
}

TEST_CASE("a pickle's plain data reads as JSON") {
  const std::string pickle =
      "\x80\x02}(\x8c\x01k](NJ\xff\xff\xff\xff\x8a\x05\0\0\0\0\x01G\x3f\xf8\0\0\0\0\0\0\x88"
      "eq\x07K\x09h\x07\x85\x8c\x03toph\x07u."s;
  CHECK(pickle_to_json(pickle, "top") ==
        R"({"k":[null,-1,4294967296,1.5,true],"9":[[null,-1,4294967296,1.5,true]],"top":[null]})");
}

TEST_CASE("a pickle that would import or call is refused") {
  for (const char opcode : "cRbio\x81\x92\x93"s) {
    CHECK_THROWS_WITH(pickle_to_json("\x80\x02N"s + opcode + "."), Contains("offset 3, which would import or call"));
  }
}

TEST_CASE("a pickle that breaks its own rules is refused") {
  CHECK_THROWS_WITH(pickle_to_json("\x80\x02X\xff\xff\xff\x7f."), Contains("cut short"));
  for (const char* body : {".", "Na.", "Ne.", "h\x05.", "}Na.", "}(Nu."}) {
    CHECK_THROWS_WITH(pickle_to_json("\x80\x02"s + body), Contains("not a valid pickle"));
  }
}

TEST_CASE("a pickle past a limit is refused") {
  CHECK_THROWS_WITH(pickle_to_json("\x80\x02N" + repeated("\x85", 100'000) + "."), Contains("nested more than 32"));
  CHECK_THROWS_WITH(pickle_to_json("\x80\x02]q\x01h\x01"
                                   "a."),
                    Contains("nested more than 32"));
  CHECK_THROWS_WITH(pickle_to_json("\x80\x02N" + repeated("q\x01h\x01h\x01\x87", 30) + "."), Contains("far more data"));
  CHECK_THROWS_WITH(pickle_to_json("\x80\x02" + repeated("(", collectives::max_pickle_values + 1)),
                    Contains("the limit"));
}

}  // namespace
}  // namespace hccl_diag::test
