#include "bench/jobs/captures.hpp"

#include <cstring>
#include <fstream>
#include <map>

#include "backends/capture/reader/live_rings.hpp"
#include "backends/capture/writer/capture_writer.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "bench/jobs/dice.hpp"
#include "io/error.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::generator {
namespace {

constexpr Time heartbeat_ns = 2'000'000'000;
constexpr Time launch_call_ns = 5'000;

struct HostClock {
  HostClock(const JobPlan& plan, Rank rank) {
    Dice dice(Dice::clock, {plan.seed, plan.host_of(rank)});
    start = job_start_ns + plan.start_delay_s * Time{1'000'000'000} +
            static_cast<std::int64_t>(dice.between(-1e9, 1e9) * plan.clock_offset_s);
    drift = dice.between(-1e-6, 1e-6) * plan.clock_drift_ppm;
  }

  Time at(Time true_time) const { return start + true_time + static_cast<std::int64_t>(true_time * drift); }
  Anchor anchor(Time true_time) const { return {at(true_time), at(true_time), at(true_time)}; }

  Time start = 0;
  double drift = 0;
};

/// Plays one rank's calls into its capture.
class RankRecorder {
 public:
  RankRecorder(const Simulation& job, Rank rank, const std::filesystem::path& directory)
      : job_(job),
        rank_(rank),
        directory_(directory),
        clock_(job.plan, rank),
        writer_({.directory = directory,
                 .process = process(),
                 .now = [this] { return clock_.anchor(now_); },
                 .warn = [](std::string_view problem) { fail("{}", problem); }},
                loss_) {}

  void record() {
    if (job_.hung && job_.plan.rings && !life().finished) {
      ring_ = capture::CrashRing::create(directory_, process(), directory_);
      if (!ring_) fail_with_errno(directory_, "create a crash ring");
    }
    for (const Axis axis : {Axis::world, Axis::tensor, Axis::data, Axis::pipeline}) open(axis);
    std::uint32_t next_step = 0;
    for (const SimulatedCall& call : life().calls) {
      if (job_.plan.step_marks && call.step == next_step) {
        const Time begin = life().step_begins[next_step];
        emit(Axis::world, begin, Step{next_step++, clock_.at(begin)});
      }
      record(call);
    }
    live_until(life().last_activity);
    if (life().finished) {
      writer_.finish({.time = clock_.at(now_)});
    } else {
      hang();
    }
  }

 private:
  struct CommState {
    CommProgress progress;
    std::map<std::pair<OpKind, Rank>, std::uint32_t> pair_numbers;
    capture::CommRing ring;
  };

  static CommId id_of(Axis axis) { return static_cast<CommId>(axis) + 1; }
  const SimulatedRank& life() const { return job_.ranks[rank_]; }

  ProcessInfo process() const {
    return {.id = Dice(Dice::identity, {job_.plan.seed, rank_}).next(),
            .pid = 4000 + rank_ % job_.plan.ranks_per_host,
            .host = fmt::format("node{}", job_.plan.host_of(rank_)),
            .program = "generated",
            .rank = rank_,
            .world_size = job_.plan.ranks(),
            .run = fmt::format("generated-{}", job_.plan.seed),
            .start = clock_.anchor(0)};
  }

  void open(Axis axis) {
    const Group& group = job_.groups.of(rank_, axis);
    if (group.members.size() < 2) return;
    const auto info = std::make_shared<CommInfo>(CommInfo{.id = id_of(axis),
                                                          .name = group.name,
                                                          .rank = job_.groups.seat(rank_, axis).rank,
                                                          .size = static_cast<std::uint32_t>(group.members.size()),
                                                          .global_rank = rank_,
                                                          .device = rank_ % job_.plan.ranks_per_host % device_count,
                                                          .members = group.members,
                                                          .created = clock_.at(0)});
    writer_.open(info);
    if (ring_) comms_[axis].ring = ring_->add(*info);
  }

  void record(const SimulatedCall& call) {
    const Instruction& instruction = job_.programs[job_.plan.stage_of(rank_)][call.instruction];
    CommState& comm = comms_[instruction.axis];
    const bool pairwise = is_point_to_point(instruction.kind);
    const bool reduces = instruction.kind == OpKind::all_reduce || instruction.kind == OpKind::reduce_scatter;
    const std::uint64_t count = instruction.count << call.doubled;
    const Op op{.id = pairwise ? OpId::point_to_point(++comm.progress.point_to_point)
                               : OpId::collective(++comm.progress.collectives),
                .begin = clock_.at(call.begin),
                .count = count,
                .bytes = count * size_of(element_type),
                .peer = instruction.peer,
                .pair_number = pairwise ? ++comm.pair_numbers[{instruction.kind, instruction.peer}] : 0,
                .thread = 1,
                .kind = instruction.kind,
                .data_type = element_type,
                .reduce = reduces ? ReduceOp::sum : ReduceOp::none,
                .blocking = !job_.plan.launch_only,
                .launch_only = job_.plan.launch_only};
    emit(instruction.axis, call.begin, op);
    comm.ring.begin(op);
    if (job_.plan.launch_only) {
      const Time returned = call.begin + launch_call_ns;
      emit(instruction.axis, returned, OpMark{op.id, clock_.at(returned), op.thread, Mark::launched});
    } else if (call.end != 0) {
      if (job_.plan.tasks && !pairwise) emit(instruction.axis, call.end, ring_task(call, instruction, op.id));
      const OpEnd end{.op = op.id, .time = clock_.at(call.end)};
      emit(instruction.axis, call.end, end);
      comm.ring.end(end);
    }
  }

  Task ring_task(const SimulatedCall& call, const Instruction& instruction, OpId op) const {
    const std::vector<Rank>& members = job_.groups.of(rank_, instruction.axis).members;
    const auto next = static_cast<Rank>((job_.groups.seat(rank_, instruction.axis).rank + 1) % members.size());
    const std::uint64_t bytes = ring_bytes(instruction, members.size());
    const double noise = Dice(Dice::task, {job_.plan.seed, rank_, call.begin}).around_one(job_.plan.noise);
    const auto time = static_cast<Time>(noise * link_time(job_.plan, rank_, members[next], bytes, call.step));
    const bool within_host = job_.plan.host_of(rank_) == job_.plan.host_of(members[next]);
    return {.op = op,
            .begin = clock_.at(call.end - std::min(time, call.end - call.begin)),
            .end = clock_.at(call.end),
            .bytes = bytes,
            .peer = next,
            .type = within_host ? TaskType::sdma : TaskType::rdma,
            .link = within_host ? Link::hccs : Link::roce};
  }

  void emit(Axis axis, Time time, const Event& event) {
    live_until(time);
    writer_.write(id_of(axis), {&event, 1});
  }

  void live_until(Time time) {
    for (; next_heartbeat_ <= time; next_heartbeat_ += heartbeat_ns) {
      now_ = next_heartbeat_;
      writer_.commit();
    }
    now_ = std::max(now_, time);
  }

  void hang() {
    const Time end = job_.duration + job_.plan.hang_s * Time{1'000'000'000};
    if (life().stopped_by != FaultKind::killed && life().stopped_by != FaultKind::frozen) live_until(end);
    writer_.commit();
    if (ring_)
      store_ring(life().stopped_by == FaultKind::killed ? capture::RingOwner::dead : capture::RingOwner::alive, end);
  }

  /// Leaves the copy that someone would have made of the ring at `time`.
  void store_ring(capture::RingOwner owner, Time time) {
    ring_->note_alive(clock_.anchor(now_));
    const std::string stem = capture::file_stem(process());
    std::string bytes = capture::copy_ring(directory_ / capture::live_ring_name(stem)).value_or("");
    ring_->remove_file();
    if (bytes.size() < sizeof(capture::RingHeader)) fail("{}: cannot read a crash ring back", directory_.string());
    const Time copied = clock_.at(time);
    std::memcpy(&bytes[offsetof(capture::RingHeader, owner)], &owner, sizeof owner);
    std::memcpy(&bytes[offsetof(capture::RingHeader, copied_wall_ns)], &copied, sizeof copied);
    const std::filesystem::path path = directory_ / (stem + std::string(capture::ring_extension));
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) fail_with_errno(path, "write");
  }

  const Simulation& job_;
  Rank rank_;
  std::filesystem::path directory_;
  HostClock clock_;
  Time now_ = 0;
  Time next_heartbeat_ = heartbeat_ns;
  LossCounters loss_;
  capture::CaptureWriter writer_;
  std::unique_ptr<capture::CrashRing> ring_;
  std::map<Axis, CommState> comms_;
};

}  // namespace

Time host_time(const JobPlan& plan, Rank rank, Time true_time) { return HostClock(plan, rank).at(true_time); }

void write_captures(const Simulation& job, const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) fail("{}: cannot create: {}", directory.string(), error.message());
  parallel_for(job.ranks.size(),
               [&](std::size_t rank) { RankRecorder(job, static_cast<Rank>(rank), directory).record(); });
}

}  // namespace hccl_diag::generator
