#include "job/team/team.hpp"

namespace hccl_diag::collectives {
namespace {

class TeamOfOne final : public Team {
 public:
  TeamOfOne() : Team(0, 1) {}

  std::vector<std::string> exchange(std::span<const std::string_view> outgoing) const override {
    return {std::string(outgoing.front())};
  }
};

}  // namespace

const Team& Team::alone() {
  static const TeamOfOne team;
  return team;
}

}  // namespace hccl_diag::collectives
