#include "pipeline/schedule/scheduler.hpp"

#include <functional>
#include <optional>
#include <queue>
#include <utility>

#include "io/error.hpp"
#include "pipeline/schedule/deadlock.hpp"
#include "pipeline/schedule/flag_pairs.hpp"

namespace hccl_diag::pipeline {
namespace {

/// An event simulation. A blocked queue is looked at again only when something that it awaits has ended, so the work
/// per instruction does not grow with the number of cores.
class Scheduler {
 public:
  explicit Scheduler(const Program& program)
      : program_(program), partners_(pair_flags(program)), queues_(program.queue_count()) {
    tensors_.reserve(program.operands().size());
    for (const Program::Operand& operand : program.operands()) {
      tensors_.push_back(
          {.valid = operand.tensor->valid || (operand.parent != none && tensors_[operand.parent].valid)});
    }
    schedule_.timings.resize(program.instructions().size());
    schedule_.by_end.reserve(program.instructions().size());
    schedule_.queues.resize(program.queue_count());
    for (Index index = 0; index < program.instructions().size(); ++index) {
      std::vector<Index>& queue = schedule_.queues[program[index].queue];
      if (!queue.empty()) schedule_.timings[index].previous = queue.back();
      queue.push_back(index);
    }
  }

  Schedule run() && {
    for (Index queue = 0; queue < queues_.size(); ++queue) try_to_start(queue);
    while (!running_.empty()) {
      now_ = running_.top().first;
      // Everything that ends in a cycle takes effect before anything starts in it.
      for (; !running_.empty() && running_.top().first == now_; running_.pop()) finish(running_.top().second);
      for (const Index queue : woken_) try_to_start(queue);
      woken_.clear();
    }
    if (schedule_.by_end.size() < schedule_.timings.size()) fail_with_deadlock();
    schedule_.total_cycles = now_;
    return std::move(schedule_);
  }

 private:
  struct TensorState {
    bool valid = false;  ///< Whether it is valid at cycle 0, by itself or through an ancestor.
    Index first_writer = none;
    Index validator = none;
    Index tagger = none;
    Index watchers = none;  ///< The head of a list in `watchers_`.
  };
  struct QueueState {
    std::size_t started = 0;
    bool busy = false;
    bool awake = true;  ///< Something has changed since its head was last tested.
  };
  struct Watcher {
    Index instruction;
    Index next;
  };
  using Ending = std::pair<std::int64_t, Index>;

  Index head_of(Index queue) const {
    const std::vector<Index>& instructions = schedule_.queues[queue];
    return queues_[queue].started < instructions.size() ? instructions[queues_[queue].started] : none;
  }

  std::int64_t tag_of(Index tensor) const {
    const Index tagger = tensors_[tensor].tagger;
    return tagger == none ? no_tag : program_[tagger].sets_tag;
  }

  /// The first instruction to have written the tensor or one that it is a slice of. Once there is one it never
  /// changes, so it is kept, and a long chain of slices is walked once.
  Index validator_of(Index tensor) {
    for (; tensor != none && tensors_[tensor].validator == none; tensor = program_.operands()[tensor].parent) {
      unsettled_.push_back(tensor);
    }
    Index first = tensor == none ? none : tensors_[tensor].validator;
    for (; !unsettled_.empty(); unsettled_.pop_back()) {
      TensorState& state = tensors_[unsettled_.back()];
      const Index own = state.first_writer;
      if (own != none && (first == none || schedule_[own].end < schedule_[first].end)) first = own;
      state.validator = first;
    }
    return first;
  }

  /// What keeps the instruction from starting now. If nothing does, its `awaited` is complete.
  std::optional<Blockage> test(Index index) {
    const Instruction& instruction = program_[index];
    std::array<Index, 3>& awaited = schedule_.timings[index].awaited;
    if (instruction.kind == Instruction::Kind::wait_flag) {
      awaited[0] = partners_[index];
      const std::int64_t set_end = schedule_[awaited[0]].end;
      if (set_end == 0 || set_end > now_) return Blockage{index, Blockage::Need::flag};
    }
    for (std::size_t input = 0; input < instruction.inputs.size(); ++input) {
      const Index tensor = instruction.inputs[input];
      if (tensor == none || tensors_[tensor].valid) continue;
      awaited[input] = validator_of(tensor);
      if (awaited[input] == none) return Blockage{index, Blockage::Need::data, input};
    }
    if (instruction.kind == Instruction::Kind::transfer) {
      const std::int64_t tag = tag_of(instruction.inputs[0]);
      if (tag != instruction.expects_tag) return Blockage{index, Blockage::Need::tag, 0, tag};
      awaited[Timing::tagger] = tensors_[instruction.inputs[0]].tagger;
    }
    return std::nullopt;
  }

  void watch(const Blockage& blockage) {
    if (blockage.need == Blockage::Need::flag) return;  // The set knows its wait.
    for (Index tensor = program_[blockage.instruction].inputs[blockage.input]; tensor != none;
         tensor = blockage.need == Blockage::Need::data ? program_.operands()[tensor].parent : none) {
      const auto added = static_cast<Index>(watchers_.size());
      watchers_.push_back({blockage.instruction, std::exchange(tensors_[tensor].watchers, added)});
    }
  }

  void try_to_start(Index queue) {
    QueueState& state = queues_[queue];
    state.awake = false;
    const Index head = head_of(queue);
    if (state.busy || head == none) return;
    if (const std::optional<Blockage> blockage = test(head)) return watch(*blockage);

    Timing& timing = schedule_.timings[head];
    timing.start = now_;
    timing.end = now_ + program_[head].cycles;
    running_.emplace(timing.end, head);
    state.busy = true;
    ++state.started;
  }

  void wake(Index queue) {
    if (!std::exchange(queues_[queue].awake, true)) woken_.push_back(queue);
  }

  void wake_if_head(Index instruction) {
    const Index queue = program_[instruction].queue;
    if (head_of(queue) == instruction) wake(queue);
  }

  void finish(Index index) {
    const Instruction& instruction = program_[index];
    schedule_.by_end.push_back(index);
    queues_[instruction.queue].busy = false;
    wake(instruction.queue);
    if (instruction.kind == Instruction::Kind::set_flag) wake_if_head(partners_[index]);
    if (instruction.output == none) return;

    TensorState& output = tensors_[instruction.output];
    if (output.first_writer == none) output.first_writer = index;
    if (instruction.sets_tag != no_tag) output.tagger = index;
    for (Index entry = std::exchange(output.watchers, none); entry != none; entry = watchers_[entry].next) {
      wake_if_head(watchers_[entry].instruction);
    }
  }

  [[noreturn]] void fail_with_deadlock() {
    std::vector<Blockage> blockages;
    for (Index queue = 0; queue < queues_.size(); ++queue) {
      if (head_of(queue) == none) continue;
      if (const std::optional<Blockage> blockage = test(head_of(queue))) blockages.push_back(*blockage);
    }
    fail("deadlock at cycle {}:{}", now_, explain_deadlock(program_, schedule_, blockages));
  }

  const Program& program_;
  std::vector<Index> partners_;
  std::vector<QueueState> queues_;
  std::vector<TensorState> tensors_;
  std::vector<Watcher> watchers_;
  std::vector<Index> woken_;
  std::vector<Index> unsettled_;  ///< Scratch space of `validator_of`.
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running_;
  std::int64_t now_ = 0;
  Schedule schedule_;
};

}  // namespace

Schedule schedule_program(const Program& program) { return Scheduler(program).run(); }

}  // namespace hccl_diag::pipeline
