// Jobs for the tests of the analyses, made without files.
#pragma once

#include <map>

#include "bench/jobs/job_plan.hpp"
#include "job/job_assembly.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives::test {

/// A job written call by call. Times are microseconds, and peers are global ranks.
class ModelScript {
 public:
  static constexpr Time start = 1'700'000'000 * second;

  /// All ranks are on one host, and in a communicator named "world".
  explicit ModelScript(std::uint32_t size);

  void add_comm(const std::string& name, const std::vector<Rank>& members);

  OpId call(Rank rank, double begin, double end, Shape shape, const std::string& comm = "world");
  OpId all_reduce(Rank rank, double begin, double end, const std::string& comm = "world");
  void wait(Rank rank, OpId op, double begin, double end);

  RankRecord& rank(Rank rank) { return ranks_[rank].record; }
  Job build() const;

 private:
  Membership& member_of(Rank rank, const std::string& comm);

  std::vector<UnmatchedRank> ranks_;
  std::vector<ShapeTable> shapes_;
  std::map<std::tuple<Rank, std::string, OpKind, Rank>, std::uint32_t> pair_numbers_;
};

/// What reading the captures of the plan gives.
Job generated_job(const generator::JobPlan& plan);

/// Gives each rank samples by which it waited for a CPU for this share of the job, and ran for the rest.
Job on_crowded_hosts(Job job, double queued_share);

/// The nanoseconds that the plan's faults add to it.
double true_cost(generator::JobPlan plan);

}  // namespace hccl_diag::collectives::test
