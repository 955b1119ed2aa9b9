#pragma once

#include <map>

#include "analysis/hang/hang_output.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {

using collectives::hang::Condition;
using collectives::hang::Situation;
using collectives::hang::Verdict;
using Culprits = std::map<Rank, Condition>;
using Ranks = std::vector<Rank>;

inline constexpr Time minute = 60 * second;

struct Finding : collectives::hang::Diagnosis {
  Culprits blamed;
  std::string text;
};

inline Finding diagnose(const collectives::Job& job, const collectives::hang::Options& options = {}) {
  Finding finding{collectives::hang::diagnose(job, options)};
  for (const auto& culprit : finding.culprits) finding.blamed.emplace(culprit.rank, culprit.condition);
  finding.text = hang_text(finding, job);
  return finding;
}

/// A job that has been going well.
struct HungJob : ScriptedJob {
  explicit HungJob(std::uint32_t size, ScriptOptions options = {}, const Op& usual = all_reduce())
      : ScriptedJob(size, std::move(options)) {
    for (int round = 0; round < 12; ++round) all_call(world, usual);
  }

  void enter(const Ranks& ranks, const Op& op = all_reduce(), const std::string& comm = world) {
    for (const Rank rank : ranks) (*this)[rank].begin(comm, op);
  }
  void leave_rings(const Ranks& ranks, bool alive) {
    for (const Rank rank : ranks) (*this)[rank].leave_ring(alive);
  }
  Finding diagnose(const collectives::hang::Options& options = {}) {
    return test::diagnose(load({.depth = collectives::Depth::newest}), options);
  }
};

}  // namespace hccl_diag::test
