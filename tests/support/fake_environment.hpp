#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/environment.hpp"

namespace hccl_diag::test {

/// Variables of the test's own, with the warnings that reading them gave.
struct FakeEnvironment : Environment {
  FakeEnvironment(std::initializer_list<std::pair<const std::string, std::string>> given)
      : Environment([this](const char* name) { return values.contains(name) ? values[name].c_str() : nullptr; },
                    [this](std::string_view warning) { warnings.emplace_back(warning); }),
        values(given) {}

  std::map<std::string, std::string> values;
  std::vector<std::string> warnings;
};

}  // namespace hccl_diag::test
