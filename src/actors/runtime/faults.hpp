#pragma once

namespace hccl_diag::runtime {

/// Warns of the exception being handled, the first time only.
void report_fault() noexcept;

/// Runs `work` where an exception must not end the job. Returns false if there was one.
bool contain_faults(auto&& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    report_fault();
    return false;
  }
}

}  // namespace hccl_diag::runtime
