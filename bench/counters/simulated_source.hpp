#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "counters/scheduler.hpp"

namespace hccl_diag::bench {

/// A source with the same number of slots in each domain. It throws if it is overbooked, or told anything twice.
class SimulatedSource final : public counters::Source {
 public:
  SimulatedSource(std::size_t domains, std::uint32_t slots) : slots_(slots), taken_(domains) {}

  /// Call it for each group that the scheduler has accepted.
  void declare(std::uint32_t slots) { groups_.push_back({.slots = slots}); }
  void refuse(counters::GroupId id) { groups_[id].refused = true; }
  std::uint64_t starts(counters::GroupId id) const { return groups_[id].starts; }

  std::uint32_t slots(counters::Domain) const override { return slots_; }

  std::optional<std::string> start(counters::GroupId id, counters::Domain domain) override {
    Group& group = groups_[id];
    if (group.refused) return "refused";
    std::uint32_t& taken = taken_[static_cast<std::size_t>(domain)];
    if (group.taken != nullptr || taken + group.slots > slots_) throw std::logic_error("started twice, or overbooked");
    group.taken = &taken;
    taken += group.slots;
    ++group.starts;
    return std::nullopt;
  }

  void stop(counters::GroupId id) override {
    Group& group = groups_[id];
    if (group.taken == nullptr) throw std::logic_error("stopped twice");
    *group.taken -= group.slots;
    group.taken = nullptr;
  }

 private:
  struct Group {
    std::uint32_t slots = 0;
    bool refused = false;
    std::uint32_t* taken = nullptr;  ///< In the domain where it runs.
    std::uint64_t starts = 0;
  };

  std::uint32_t slots_;
  std::vector<std::uint32_t> taken_;
  std::vector<Group> groups_;
};

}  // namespace hccl_diag::bench
