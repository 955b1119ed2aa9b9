#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pipeline/program/hardware.hpp"
#include "pipeline/program/tensor.hpp"

namespace hccl_diag::pipeline {

/// The position of an instruction, tensor, core or queue in its program.
using Index = std::uint32_t;
inline constexpr Index none = std::numeric_limits<Index>::max();
inline constexpr Index unnamed_core = 0;  ///< Holds what is recorded outside any `Core`.
inline constexpr std::int64_t no_tag = -1;

/// Each pipe of each core is a queue.
constexpr Index queue_of(Index core, Pipe pipe) { return core * pipes_per_core + static_cast<Index>(pipe); }
constexpr Index core_of(Index queue) { return queue / pipes_per_core; }
constexpr Pipe pipe_of(Index queue) { return static_cast<Pipe>(queue % pipes_per_core); }

/// What pairs a set with its wait.
struct Flag {
  Index from = 0;  ///< The queue that sets it.
  Index to = 0;    ///< The queue that waits.
  std::uint16_t id = 0;
  bool prefixed = false;  ///< Spelt with core names. The two spellings never pair.

  auto operator<=>(const Flag&) const = default;
};

struct Instruction {
  enum class Kind : std::uint8_t { transfer, compute, set_flag, wait_flag };

  Kind kind;
  Index queue;
  std::string_view name;  ///< Refers to static storage.
  const Site* site;
  std::int64_t cycles = 1;
  std::int64_t amount = 0;  ///< Bytes of a transfer, operations of a computation.
  std::array<Index, 3> inputs = {none, none, none};
  Index output = none;
  Flag flag;
  std::int64_t sets_tag = no_tag;
  std::int64_t expects_tag = no_tag;

  bool is_flag() const { return kind == Kind::set_flag || kind == Kind::wait_flag; }
};

/// Everything that one `with Chip` block recorded, in program order.
class Program {
 public:
  static constexpr std::size_t max_instructions = 20'000'000;

  struct Operand {
    TensorPtr tensor;
    Index parent;  ///< `none` unless it is a slice; always below its own index.
    Index buffer;  ///< The tensor that it is ultimately a slice of, or itself.
  };

  /// These two return the index, adding what is new. Two programs must not take turns to add one tensor.
  Index add_tensor(const TensorPtr& tensor);
  Index add_core(std::string_view name);
  /// Gives the core its place among `declared_cores`. A core that only a flag's prefix names has none.
  void declare_core(Index core);
  void append(const Instruction& instruction);

  const std::vector<Instruction>& instructions() const { return instructions_; }
  const Instruction& operator[](Index instruction) const { return instructions_[instruction]; }
  const std::vector<Operand>& operands() const { return operands_; }
  const Tensor& tensor(Index index) const { return *operands_[index].tensor; }
  const std::string& core_name(Index core) const { return cores_[core].name; }
  const std::vector<Index>& declared_cores() const { return declared_cores_; }
  Index queue_count() const { return static_cast<Index>(cores_.size()) * pipes_per_core; }

  /// "PIPE-V" or "aiv0-PIPE-V"
  std::string queue_name(Index queue) const;
  /// "MTE2>V", "aiv0 MTE2>V" or "aic0_FIX>aiv0_MTE2"
  std::string flag_pipes(const Flag& flag) const;
  /// "MTE2>V id 0"
  std::string flag_name(const Flag& flag) const;
  /// "VADD at kernel.py:9"
  std::string describe(Index instruction) const;

 private:
  struct Core {
    std::string name;
    bool declared = false;
  };

  bool holds(const Tensor& tensor) const;

  std::vector<Instruction> instructions_;
  std::vector<Operand> operands_;
  std::vector<Core> cores_ = {Core{}};
  std::unordered_map<std::string, Index> core_by_name_;
  std::vector<Index> declared_cores_;
  std::int64_t busy_cycles_ = 0;
};

}  // namespace hccl_diag::pipeline
