#include "tests/tools/support/scripted_job.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "backends/capture/format/file_names.hpp"

namespace hccl_diag::test {
namespace {

constexpr Time heartbeat_interval = 2 * second;

}  // namespace

Op collective(OpKind kind, std::uint64_t count, Rank root) {
  return {
      .count = count, .bytes = 4 * count, .root = root, .kind = kind, .data_type = DataType::fp32, .blocking = true};
}

Op all_reduce(std::uint64_t count) {
  Op op = collective(OpKind::all_reduce, count);
  op.reduce = ReduceOp::sum;
  return op;
}

Op send_to(Rank peer, std::int32_t tag, std::uint64_t count) {
  Op op = collective(OpKind::send, count);
  op.peer = peer;
  op.tag = tag;
  return op;
}

Op receive_from(Rank peer, std::int32_t tag, std::uint64_t count) {
  Op op = send_to(peer, tag, count);
  op.kind = OpKind::receive;
  return op;
}

Op non_blocking(Op op) {
  op.blocking = false;
  return op;
}

Op launch_only(Op op) {
  op.launch_only = true;
  return non_blocking(op);
}

ScriptedRank::ScriptedRank(Rank rank, std::uint32_t world_size, const ScriptOptions& options,
                           const std::filesystem::path& rings)
    : directory_(options.directory),
      rings_(rings),
      now_(options.start),
      last_commit_(now_),
      clock_offset_(rank / options.ranks_per_host * options.clock_offset_per_host),
      process_{.id = options.start + options.restarts + rank,
               .pid = 100 + rank % options.ranks_per_host,
               .host = options.host_prefix + std::to_string(rank / options.ranks_per_host),
               .program = "train",
               .rank = rank,
               .world_size = world_size,
               .run = options.run,
               .attempt = options.restarts,
               .start = anchor()},
      ring_(capture::CrashRing::create(rings, process_, directory_)),
      writer_({.directory = directory_,
               .max_bytes = options.max_bytes,
               .process = process_,
               .now = [this] { return anchor(); },
               .dictionaries = {.name = [](NameId) { return std::string_view("ring"); },
                                .call_site =
                                    [](std::uint64_t address) {
                                      return capture::CallSite{"train", "", address};
                                    }}},
              ring_->loss()) {}

Anchor ScriptedRank::anchor() const { return {.ticks = now_, .wall_ns = now_ + clock_offset_, .steady_ns = now_}; }

void ScriptedRank::join(const std::string& comm, const std::vector<Rank>& members, bool tells_members, CommInfo info) {
  info = {.id = ++last_comm_,
          .name = comm,
          .rank = static_cast<Rank>(std::ranges::find(members, process_.rank) - members.begin()),
          .size = static_cast<std::uint32_t>(members.size()),
          .global_rank = process_.rank,
          .members = tells_members ? members : std::vector<Rank>(),
          .created = now_,
          .role = info.role,
          .identity = info.identity,
          .parent_identity = info.parent_identity,
          .parent_ranks = info.parent_ranks};
  writer_.open(std::make_shared<CommInfo>(info));
  comms_[comm] = {.id = info.id, .ring = ring_->add(info)};
}

void ScriptedRank::leave(const std::string& comm) {
  writer_.close(comms_.at(comm).id);
  ring_->retire(comms_.at(comm).ring);
  comms_.erase(comm);
}

ScriptedRank& ScriptedRank::pass_until(Time time) {
  while (last_commit_ + heartbeat_interval <= time) {
    now_ = last_commit_ + heartbeat_interval;
    commit();
  }
  now_ = std::max(now_, time);
  ring_->note_alive(anchor());
  return *this;
}

void ScriptedRank::write(const Comm& comm, const Event& event) {
  if (dropping_) {
    ++ring_->loss().dropped_calls;
  } else if (level_ != CaptureLevel::off) {
    writer_.write(comm.id, {&event, 1});
  }
}

OpId ScriptedRank::begin(const std::string& comm, Op op) {
  Comm& own = comms_.at(comm);
  op.id = is_point_to_point(op.kind) ? OpId::point_to_point(++own.point_to_point) : OpId::collective(++own.collectives);
  op.begin = now_;
  if (op.thread == 0) op.thread = process_.pid;
  if (op.peer != no_rank) op.pair_number = ++own.pairs[{op.kind, op.peer}];
  own.ring.begin(op);
  write(own, op);
  return op.id;
}

void ScriptedRank::mark(const std::string& comm, OpId op, Mark mark) {
  comms_.at(comm).ring.mark(op, mark, now_);
  write(comms_.at(comm), OpMark{.op = op, .time = now_, .thread = process_.pid, .mark = mark});
}

void ScriptedRank::end(const std::string& comm, OpId op, OpEnd how) {
  how.op = op;
  how.time = now_;
  comms_.at(comm).ring.end(how);
  write(comms_.at(comm), how);
}

OpId ScriptedRank::call(const std::string& comm, const Op& op, Time duration) {
  const OpId id = begin(comm, op);
  pass(duration);
  op.launch_only ? mark(comm, id, Mark::launched) : end(comm, id);
  return id;
}

void ScriptedRank::add_task(const std::string& comm, Task task) {
  task.begin += now_;
  task.end += now_;
  write(comms_.at(comm), task);
}

void ScriptedRank::step(const std::string& comm, std::uint64_t number) {
  write(comms_.at(comm), Step{.number = number, .time = now_});
}

void ScriptedRank::set_level(CaptureLevel level) { writer_.set_level({now_, level_ = level}); }

void ScriptedRank::commit() {
  last_commit_ = now_;
  writer_.commit();
}

void ScriptedRank::exit(int status) { writer_.finish({now_, status}); }

void ScriptedRank::leave_ring(bool alive, Time later) {
  const std::string stem = capture::file_stem(process_);
  std::string bytes = read_file(rings_ / capture::live_ring_name(stem));
  const capture::RingOwner owner = alive ? capture::RingOwner::alive : capture::RingOwner::dead;
  const std::uint64_t copied = anchor().wall_ns + later;
  std::memcpy(&bytes[offsetof(capture::RingHeader, owner)], &owner, sizeof owner);
  std::memcpy(&bytes[offsetof(capture::RingHeader, copied_wall_ns)], &copied, sizeof copied);
  write_file(directory_ / (stem + std::string(capture::ring_extension)), bytes);
}

ScriptedJob::ScriptedJob(std::uint32_t size, ScriptOptions options) : options_(std::move(options)) {
  if (options_.directory.empty()) options_.directory = temporary_ / "job";
  std::vector<Rank> all(size);
  std::iota(all.begin(), all.end(), 0);
  for (const Rank rank : all) ranks_.emplace_back(rank, size, options_, temporary_.path());
  add_comm(world, all);
}

std::string ScriptedJob::add_comm(const std::string& name, const std::vector<Rank>& members) {
  for (const Rank rank : members) ranks_.at(rank).join(name, members);
  members_[name] = members;
  return name;
}

void ScriptedJob::all_call(const std::string& comm, const Op& op, Time duration) {
  Time last = 0;
  for (const Rank rank : members_.at(comm)) last = std::max(last, ranks_[rank].now());
  for (const Rank rank : members_.at(comm)) {
    ranks_[rank].call(comm, op, op.launch_only ? duration : last + duration - ranks_[rank].now());
  }
}

void ScriptedJob::pass(Time duration, const std::vector<Rank>& except) {
  const Time until = std::ranges::max_element(ranks_, {}, &ScriptedRank::now)->now() + duration;
  for (Rank rank = 0; rank < ranks_.size(); ++rank) {
    if (std::ranges::count(except, rank) == 0) ranks_[rank].pass_until(until).commit();
  }
}

void ScriptedJob::exit() {
  for (ScriptedRank& rank : ranks_) rank.exit();
}

std::vector<std::filesystem::path> ScriptedJob::segments_of(Rank rank) const {
  std::vector<std::filesystem::path> paths;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(directory())) {
    if (path.filename().string().starts_with("rank" + std::to_string(rank) + "-") &&
        path.extension() == capture::segment_extension) {
      paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

collectives::Job ScriptedJob::load(const collectives::Selection& selection) {
  warnings.clear();
  return collectives::load_job({&directory(), 1}, selection,
                               [this](std::string_view message) { warnings.emplace_back(message); });
}

}  // namespace hccl_diag::test
