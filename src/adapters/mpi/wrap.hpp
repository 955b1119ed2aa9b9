// How an MPI function is wrapped. The wrapper takes both of its names: C programs call MPI_Send, while Open MPI's
// Fortran bindings and any profiling tool in front of us call PMPI_Send.
#pragma once

#include "adapters/mpi/real.hpp"

/// Opens the definition of MPI_name and PMPI_name.
#define WRAP(name, ...)                                                                             \
  extern "C" [[gnu::visibility("default"), gnu::alias("MPI_" #name)]] int PMPI_##name(__VA_ARGS__); \
  extern "C" [[gnu::visibility("default")]] int MPI_##name(__VA_ARGS__)

#define UNPACK(...) __VA_ARGS__

namespace int_counts {
using Count = int;
}
namespace large_counts {
using Count = hccl_diag::mpi::LargeCount;
}

/// Defines MPI_name, in whose `parameters` a `Count` is an int. The last argument is its body, which calls `real`.
#define WRAP_INT_COUNTS(name, parameters, ...) \
  namespace int_counts {                       \
  WRAP(name, UNPACK parameters) {              \
    static constinit Real real(#name);         \
    __VA_ARGS__                                \
  }                                            \
  }

/// The same, and MPI 4's MPI_name_c, in which a `Count` is large.
#define WRAP_BOTH_COUNTS(name, parameters, ...)    \
  WRAP_INT_COUNTS(name, parameters, __VA_ARGS__)   \
  namespace large_counts {                         \
  WRAP(name##_c, UNPACK parameters) {              \
    static constinit Real real(#name "_c", #name); \
    __VA_ARGS__                                    \
  }                                                \
  }

/// In a wrapper, where the application called it.
#define CALL_SITE __builtin_return_address(0)
