// Turns the facts about a host into what they mean for `record`, and what to do about each lack.
#pragma once

#include <string>
#include <vector>

#include "live/doctor/host_facts.hpp"

namespace hccl_diag::doctor {

struct Check {
  std::string name;
  std::string found;
  std::string advice;  ///< Empty if nothing lacks.

  bool ok() const { return advice.empty(); }
};

struct Diagnosis {
  std::vector<Check> checks;
  std::vector<std::string> recordable;  ///< The kinds of job that `record` would record here.
};

Diagnosis diagnose(const HostFacts& facts);

}  // namespace hccl_diag::doctor
