#include <array>

#include "bench/core/peers/contender.hpp"
#include "bench/core/stand_in/stand_in.hpp"

namespace hccl_diag::bench {
namespace {

/// The least that any recorder must do. Nobody reads its ring.
class Floor final : public Contender {
 public:
  void add_task(const HcclDiagTask& task) override {
    ring_[next_++ % ring_.size()].words = {task.begin, stand_in::ticks(), task.source, task.destination,
                                           task.bytes, task.notify,       task.stream, task.id};
  }

 private:
  struct alignas(64) Line {
    std::array<std::uint64_t, 8> words;
  };

  std::array<Line, 8192> ring_{};
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Contender> make_floor() { return std::make_unique<Floor>(); }

}  // namespace hccl_diag::bench
