#pragma once

#include <string>

namespace hccl_diag::pipeline {

/// A place in the user's program. Sites are compared by address, and outlive everything that points to them.
struct Site {
  std::string file;
  int line = 0;
  const Site* caller = nullptr;  ///< Where the function that holds this line was called.

  /// "kernel.py:12"
  std::string text() const;
  /// "kernel.py:12, called from kernel.py:40"
  std::string text_with_callers() const;
};

}  // namespace hccl_diag::pipeline
