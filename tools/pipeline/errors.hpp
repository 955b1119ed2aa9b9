#pragma once

#include "io/error.hpp"

// Mistakes that msKPP reports with an exception type of their own, which a program may catch. Every other mistake in
// a program is a plain `Error`.

namespace hccl_diag::pipeline {

/// An argument of the wrong Python type, or a dtype that an instruction does not take.
class WrongType : public Error {
 public:
  using Error::Error;
};

class DivisionByZero : public Error {
 public:
  using Error::Error;
};

}  // namespace hccl_diag::pipeline
