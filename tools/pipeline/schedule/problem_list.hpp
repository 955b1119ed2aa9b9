#pragma once

#include <cstddef>
#include <string>

namespace hccl_diag::pipeline {

/// The indented lines of an error message. A mistake in a loop repeats, so only the first lines are kept.
class ProblemList {
 public:
  static constexpr std::size_t max_lines = 40;

  /// Calls `make_line` only if the line will be shown.
  template <class MakeLine>
  void add(MakeLine make_line) {
    if (++count_ <= max_lines) text_ += "\n  " + make_line();
  }

  bool empty() const { return count_ == 0; }

  std::string text() const {
    return count_ <= max_lines ? text_ : text_ + "\n  and " + std::to_string(count_ - max_lines) + " more";
  }

 private:
  std::string text_;
  std::size_t count_ = 0;
};

}  // namespace hccl_diag::pipeline
