#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>
#include <unordered_map>

#include "export/cluster/cluster.hpp"
#include "export/task_roles.hpp"
#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/timed_ops.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "formats/ascend/vocabulary.hpp"
#include "io/input/text.hpp"
#include "io/output/output_file.hpp"
#include "io/output/utf8.hpp"
#include "job/matching.hpp"

namespace hccl_diag::cluster {
namespace {

using collectives::Call;
using collectives::CallRef;
using collectives::Job;
using collectives::RankRecord;
using collectives::Shape;

/// What all ranks of a communicator share.
struct CommFacts {
  std::string id;
  std::string transport;  ///< For bytes whose link nobody reported: "SDMA" within a host, and else "RDMA".
  std::unordered_map<std::uint64_t, Time> shortest;  ///< By the number of the collective.
  /// For both ends of a message, the shorter of their times. The other end spent the rest waiting for its peer.
  std::unordered_map<const Call*, Time> shorter_end;

  /// Returns how much of the call's time counts as transit.
  Time transit_of(const CallRef& ref) const {
    if (ref.op.is_point_to_point()) {
      const auto found = shorter_end.find(ref.call);
      return found == shorter_end.end() ? ref.call->duration() : found->second;
    }
    const auto found = shortest.find(ref.call->number);
    return found == shortest.end() ? ref.call->duration() : found->second;
  }
};

std::vector<CommFacts> facts_of_communicators(const Job& job) {
  std::vector<CommFacts> all;
  for (const auto& participants : collectives::participants_by_communicator(job)) {
    CommFacts facts{ascend::group_id_of(valid_utf8(job.communicators[all.size()].name)), "SDMA"};
    for (const auto& [rank, member] : participants) {
      if (rank->host != participants.front().rank->host) facts.transport = "RDMA";
      for (const Call& call : member->collectives) {
        if (!call.is_complete()) continue;
        Time& shortest = facts.shortest.try_emplace(call.number, call.duration()).first->second;
        shortest = std::min(shortest, call.duration());
      }
    }
    collectives::for_each_message(participants, job.communicators[all.size()].size(),
                                  [&](const collectives::OpMember& send, const collectives::OpMember& receive) {
                                    if (!send.call->is_complete() || !receive.call->is_complete()) return;
                                    facts.shorter_end[send.call] = facts.shorter_end[receive.call] =
                                        std::min(send.call->duration(), receive.call->duration());
                                  });
    all.push_back(std::move(facts));
  }
  return all;
}

/// Returns the kind as HCCL spells it in an op's name, such as "allReduce" or "alltoallv".
std::string hcom_type_of(OpKind kind) {
  std::string type(name_of(kind));
  if (type.starts_with("AllToAll")) return lower_case(type);
  type[0] = static_cast<char>(std::tolower(type[0]));
  return type;
}

ascend::TimeSource source_of_op_times(const Job& job) {
  if (job.timing == collectives::Timing::device) return ascend::TimeSource::device;
  return job.timing == collectives::Timing::completion ? ascend::TimeSource::host : ascend::TimeSource::launch;
}

constexpr std::string_view derived_figures =
    "The figures were worked out by hccl-diag, and not by a profiler. Where an op has no tasks that wait or move\n"
    "data, its shortest time on any rank counts as transit and the rest as waiting, and its transport is given as\n"
    "SDMA within a host and as RDMA across hosts. Each op has a link from the rank to itself, which may be empty.\n"
    "All time between ops counts as free. The rows of CANN_API repeat the ops' times, and hostUid is a hash of the\n"
    "host's name.\n";

/// Every transfer becomes a copy, also over RDMA, because not every capture has RDMA's handshakes.
ascend::Task profile_task_of(const Task& task, Rank own_rank, bool over_rdma) {
  const bool copies = collectives::is_transfer(task) && task.bytes != 0;
  const bool over_ub = task.link == Link::ub || task.link == Link::uboe;
  return {.name = collectives::is_wait(task) ? "Notify_Wait"
                  : copies                   ? "Memcpy"
                                             : "Notify_Record",
          .transport = over_rdma ? "ROCE"
                       : over_ub ? "UB"
                                 : "SDMA",
          .link = name_of(over_rdma ? Link::roce : task.link),
          .begin_ns = static_cast<std::int64_t>(task.begin),
          .end_ns = static_cast<std::int64_t>(std::max(task.begin, task.end)),
          .bytes = task.bytes,
          .plane = static_cast<std::int32_t>(task.stream),
          .local_rank = ascend::rank_or_none(own_rank),
          .remote_rank = ascend::rank_or_none(task.peer),
          .on_master = task.main_stream};
}

class ProfileBuilder {
 public:
  ProfileBuilder(const Job& job, const std::vector<CommFacts>& comms, const RankRecord& rank)
      : job_(job), comms_(comms), rank_(rank) {}

  ascend::Profile build() {
    profile_.facts = {
        .rank = static_cast<std::int32_t>(rank_.rank), .host = rank_.host, .time_source = source_of_op_times(job_)};
    if (!rank_.memberships.empty()) profile_.facts.device = rank_.memberships.front().device;
    for (const char* transport : {"RDMA", "HCCS", "PCIE", "SDMA", "SIO"}) profile_.list_transport(transport);
    for (const collectives::Membership& member : rank_.memberships) {
      add_group(member);
      for (const Task& task : member.tasks) tasks_[{member.comm, task.op}].push_back(&task);
    }
    for (const CallRef& ref : collectives::calls_in_time_order(rank_)) {
      if (ref.call->is_complete() || ref.call->state == collectives::CallState::launch_only) add_op(ref);
    }
    profile_.links = ascend::link_statistics(links_, profile_.text);
    add_steps();
    return std::move(profile_);
  }

 private:
  void add_group(const collectives::Membership& member) {
    const collectives::Communicator& comm = job_.communicator(member);
    ascend::ParallelGroup group{.label = comm.name, .role = comm.name, .position = ascend::rank_or_none(member.rank)};
    if (std::ranges::count(comm.members, no_rank) == 0) group.members.assign(comm.members.begin(), comm.members.end());
    profile_.facts.groups.push_back(std::move(group));
  }

  /// Ops before the first mark count towards it. Without marks, all are in step 1.
  std::string_view step_at(Time time) {
    const auto next = std::ranges::upper_bound(rank_.steps, time, {}, &Step::time);
    const std::uint64_t number = rank_.steps.empty() ? 1 : next == rank_.steps.begin() ? next->number : next[-1].number;
    return profile_.text.intern(fmt::format("step{}", number));
  }

  void add_op(const CallRef& ref) {
    const CommFacts& comm = comms_[ref.membership->comm];
    const Shape& shape = rank_.shape_of(*ref.call);
    const std::string_view digits =
        std::string_view(comm.id).substr(comm.id.size() - std::min<std::size_t>(comm.id.size(), 3));
    const std::string name =
        fmt::format("hcom_{}__{:0>3}_{}_1", hcom_type_of(shape.kind), digits, ref.call->number - 1);
    ascend::TimedOp timed{.key = {step_at(ref.call->begin), profile_.text.copy(name), profile_.text.intern(comm.id),
                                  ref.op.is_point_to_point()},
                          .group_label = profile_.text.intern(job_.communicator(*ref.membership).name),
                          .data_type = size_of(shape.data_type) == 0 ? "INT8" : name_of(shape.data_type),
                          .begin_ns = static_cast<std::int64_t>(ref.call->start()),
                          .end_ns = static_cast<std::int64_t>(ref.call->start() + ref.call->duration()),
                          .count = size_of(shape.data_type) == 0 ? shape.bytes : shape.count};

    profile_.tasks.clear();
    if (const auto tasks = tasks_.find({ref.membership->comm, ref.op}); tasks != tasks_.end()) {
      for (const Task* task : tasks->second) {
        const bool over_rdma = collectives::uses_rdma(*task, job_, rank_, *ref.membership);
        profile_.tasks.push_back(profile_task_of(*task, ref.membership->rank, over_rdma));
      }
    }
    // When a kernel carries out the op, the only task is that kernel's launch, which tells no wait or transfer.
    if (std::ranges::all_of(profile_.tasks, [](const ascend::Task& task) { return task.name == "Notify_Record"; })) {
      profile_.tasks.clear();
      add_inferred_tasks(ref, timed);
    }
    timed.tasks = ascend::Run::since(0, profile_.tasks);
    const std::size_t first_link = links_.size();
    profile_.ops.push_back(ascend::figures_from_tasks(timed, profile_, links_));
    timed.tasks = {};
    profile_.timed_ops.push_back(timed);

    // msprof-analyze identifies a rank by its link to itself, so every op needs one. Inferred bytes without a peer
    // would land on that link, and are removed from it.
    ascend::Link self = ascend::link_between(timed.key, ref.membership->rank, ref.membership->rank);
    self.transport = "LOCAL";
    const auto own = std::find_if(links_.begin() + static_cast<std::ptrdiff_t>(first_link), links_.end(),
                                  [](const ascend::Link& link) { return link.source == link.target; });
    if (own == links_.end()) {
      links_.push_back(self);
    } else if (own->transport != "LOCAL") {
      *own = self;
    }
  }

  /// Makes up a wait and a transfer for an op without tasks. If the op was only launched, both take no time.
  void add_inferred_tasks(const CallRef& ref, const ascend::TimedOp& timed) {
    const CommFacts& comm = comms_[ref.membership->comm];
    const Shape& shape = rank_.shape_of(*ref.call);
    const Time transit = comm.transit_of(ref);
    const std::int64_t ready =
        ref.call->is_complete() ? timed.end_ns - static_cast<std::int64_t>(transit) : timed.begin_ns;
    const std::uint32_t blocks = collectives::blocks_moved(shape.kind, job_.communicator(*ref.membership).size());
    profile_.tasks.push_back({.name = "Notify_Wait", .begin_ns = timed.begin_ns, .end_ns = ready});
    profile_.tasks.push_back({.name = "Memcpy",
                              .transport = comm.transport == "RDMA" ? "ROCE" : "SDMA",
                              .begin_ns = ready,
                              .end_ns = ref.call->is_complete() ? timed.end_ns : ready,
                              .bytes = shape.bytes * blocks,
                              .local_rank = ascend::rank_or_none(ref.membership->rank),
                              .remote_rank = shape.kind == OpKind::send ? ascend::rank_or_none(shape.peer) : -1});
  }

  /// A capture does not see computing, so all time between ops counts as free.
  void add_steps() {
    ascend::StepTable& table = profile_.facts.steps = ascend::whole_run_table({}, {});
    table.rows.clear();
    const std::vector<ascend::TimedOp>& all = profile_.timed_ops;
    for (auto first = all.begin(); first != all.end();) {
      const auto end = std::find_if(first, all.end(), [&](const auto& op) { return op.key.step != first->key.step; });
      const std::vector<ascend::TimedOp> ops(first, end);
      table.rows.push_back(ascend::whole_run_table(ascend::overlap_of({}, ops), ops).rows[0]);
      table.rows.back().step = first->key.step.substr(4);
      first = end;
    }
  }

  const Job& job_;
  const std::vector<CommFacts>& comms_;
  const RankRecord& rank_;
  ascend::Profile profile_;
  std::map<std::pair<collectives::CommIndex, OpId>, std::vector<const Task*>> tasks_;
  std::vector<ascend::Link> links_;
};

}  // namespace

ProfileSource profiles_of(Job job, const WarningSink& warn) {
  if (source_of_op_times(job) == ascend::TimeSource::launch) {
    warn("the input has no end for some or all ops; their times are those of their launch on the host");
  }
  const auto held = std::make_shared<const Job>(std::move(job));
  const auto comms = std::make_shared<const std::vector<CommFacts>>(facts_of_communicators(*held));
  return {held->ranks.size(),
          [held, comms](std::size_t index) { return ProfileBuilder(*held, *comms, held->ranks[index]).build(); }};
}

void export_profiles(const ProfileSource& source, const std::filesystem::path& output, const WarningSink& warn) {
  OutputDirectory folder(output);
  for_each_profile(source, warn, [&](const ascend::Profile& profile) {
    ascend::write_profile(profile, folder.path(), derived_figures);
    return [] {};
  });
  ascend::check_export_destination(folder.path(), output);
  folder.commit();
}

}  // namespace hccl_diag::cluster
