#include "bench/core/peers/contender.hpp"
#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"

namespace hccl_diag::bench {
namespace {

class ThroughSharedLibrary final : public Contender {
 public:
  ThroughSharedLibrary() { stand_in::start(); }

  void add_task(const HcclDiagTask& task) override { hccl_diag_add_task(comm_.handle(), &task); }
  bool has_ops() const override { return true; }
  void begin_op() override { comm_.register_op(); }
  void end_op() override { comm_.report_op(); }
  void settle() override { expect_success(hccl_diag_flush()); }

 private:
  StandardOps comm_{"peers"};
};

}  // namespace

std::unique_ptr<Contender> make_hccl_diag() { return std::make_unique<ThroughSharedLibrary>(); }

}  // namespace hccl_diag::bench
