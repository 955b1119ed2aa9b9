#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "job/team/team.hpp"

namespace hccl_diag::test {

/// Runs `member` on `size` threads that form a team, and returns what each gave.
std::vector<std::string> run_as_team(std::size_t size,
                                     const std::function<std::string(const collectives::Team&)>& member);

}  // namespace hccl_diag::test
