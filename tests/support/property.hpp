#pragma once

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <cstdlib>

namespace hccl_diag::test {

/// Checks a property on a fixed series of inputs. RC_PARAMS="seed=N max_success=M" tries others.
template <class Property>
void check_property(Property property) {
  setenv("RC_PARAMS", "seed=20240607 max_success=150", 0);
  CHECK(rc::check(property));
}

}  // namespace hccl_diag::test
