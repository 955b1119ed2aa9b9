#include "actors/cards/free_cores.hpp"

namespace hccl_diag::cards {
namespace {

const cpu_set_t cores_at_load = cores_of_this_thread();

}  // namespace

cpu_set_t cores_of_this_thread() {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

cpu_set_t cores_beside(const cpu_set_t& free, const cpu_set_t& launcher) {
  cpu_set_t rest{};
  CPU_AND(&rest, &free, &launcher);
  CPU_XOR(&rest, &free, &rest);
  return CPU_COUNT(&rest) != 0 ? rest : free;
}

FreeCores::FreeCores() : free_(cores_at_load) {}

void FreeCores::avoid(const cpu_set_t& launcher) {
  free_ = cores_beside(free_, launcher);
  // If the kernel refuses, the thread merely stays where it is.
  ::sched_setaffinity(0, sizeof free_, &free_);
}

}  // namespace hccl_diag::cards
