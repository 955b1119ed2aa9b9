#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/program/recorder.hpp"
#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline::test {

/// Records programs in which every transfer and vector instruction takes one cycle per byte. Each call stands on the
/// next line of "k.py", from line 1, unless `line` is set before it.
class Kernel {
 public:
  Kernel() : recorder(CostModel(unit_rates())) {}

  const Site* site() {
    const int number = line++;
    return &sites_.try_emplace(number, Site{"k.py", number}).first->second;
  }

  /// FP16 and ND. It takes up no line.
  static TensorPtr tensor(Memory memory, Shape shape = {8}, bool valid = false) {
    static const Site declared{"k.py", 0};
    return std::make_shared<Tensor>(memory, Layout{DataType::fp16, std::move(shape), Format::nd}, valid, &declared);
  }
  static TensorPtr gm(std::int64_t elements = 8) { return tensor(Memory::gm, {elements}); }
  static TensorPtr ub(std::int64_t elements = 8, bool valid = false) { return tensor(Memory::ub, {elements}, valid); }
  static TensorPtr part(const TensorPtr& whole, std::int64_t first, std::int64_t count) {
    return Tensor::slice(whole, std::vector<Selection>{{.first = first, .count = count}});
  }

  static const VectorInstruction* instruction(std::string_view function) {
    for (const VectorInstruction& row : vector_instructions()) {
      if (row.function == function) return &row;
    }
    return nullptr;
  }

  void load(const TensorPtr& to, const TensorPtr& from, LoadOptions options = {}) {
    recorder.load(to, from, options, site());
  }
  void vadd(const TensorPtr& x, const TensorPtr& y, const TensorPtr& z) {
    recorder.compute({instruction("vadd"), x, y, z}, site());
  }
  void set(const std::string& from, const std::string& to, int id = 0) {
    recorder.set_flag("PIPE-" + from, "PIPE-" + to, id, site());
  }
  void wait(const std::string& from, const std::string& to, int id = 0) {
    recorder.wait_flag("PIPE-" + from, "PIPE-" + to, id, site());
  }
  void sync(const std::string& from, const std::string& to, int id = 0) {
    set(from, to, id);
    wait(from, to, id);
  }
  void core(std::string_view name) {
    recorder.leave_core();
    recorder.enter_core(name);
  }

  const Schedule& run() {
    program = std::move(recorder).finish();
    schedule = schedule_program(program);
    return schedule;
  }

  int line = 1;
  Recorder recorder;
  Program program;
  Schedule schedule;

 private:
  static std::shared_ptr<const Rates> unit_rates() {
    struct One final : RateCurve {
      double at(double /*x*/, double /*element_bytes*/) const override { return 1; }
    };
    auto rates = std::make_shared<Rates>(Rates{"unit rates"});
    for (const char* key : {"GM_TO_UB", "UB_TO_GM", "UB_TO_UB", "GM_TO_L1", "GM_TO_L1_TRANS"}) {
      rates->curves[key] = {RateKind::move, std::make_shared<One>()};
    }
    for (const char* key : {"VADD_FP16_FP16_FP16", "VCADD_FP16_FP16", "VBRCB_FP16_FP16"}) {
      rates->curves[key] = {RateKind::vector, std::make_shared<One>()};
    }
    rates->curves["MMAD"] = {RateKind::cube, std::make_shared<One>()};
    return rates;
  }

  std::map<int, Site> sites_;
};

}  // namespace hccl_diag::pipeline::test
