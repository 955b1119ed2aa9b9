#include "support/name_table.hpp"

#include <catch2/catch.hpp>

using hccl_diag::NameId;
using hccl_diag::NameTable;

TEST_CASE("a name keeps its id, and an id its name") {
  NameTable names;
  const NameId ring = names.intern("ring");
  CHECK(names.intern("mesh") != ring);
  CHECK(names.intern("ring") == ring);
  CHECK(names.text(ring) == "ring");
  CHECK(names.intern("") == NameId::none);
}

TEST_CASE("past its limit a new name is replaced, and a higher limit still has room") {
  NameTable names;
  const NameId first = names.intern("first", 3);
  CHECK(names.text(names.intern("second", 3)) == "(too many names)");
  CHECK(names.intern("first", 3) == first);
  CHECK(names.text(names.intern("second")) == "second");
}

TEST_CASE("a recent name is not confused with one that it begins") {
  NameTable names;
  NameTable::Recent recent;
  for (const char* name : {"ring", "ring_2", "ri", "", "ring", "ring"}) {
    CHECK(names.text(recent.intern(names, name, 100)) == name);
  }
  const char unterminated[4] = {'m', 'e', 's', 'h'};
  CHECK(names.text(recent.intern(names, unterminated, 4)) == "mesh");
  CHECK(names.text(recent.intern(names, unterminated, 4)) == "mesh");
}
