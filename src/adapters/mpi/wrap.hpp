// How an MPI function is wrapped. The wrapper takes both of its names: C programs call MPI_Send, while Open MPI's
// Fortran bindings and any profiling tool in front of us call PMPI_Send.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

/// Opens the definition of MPI_name and PMPI_name.
#define WRAP(name, ...)                                                                             \
  extern "C" [[gnu::visibility("default"), gnu::alias("MPI_" #name)]] int PMPI_##name(__VA_ARGS__); \
  extern "C" [[gnu::visibility("default")]] int MPI_##name(__VA_ARGS__)

/// The MPI library's own function.
#define REAL(name)                                                                                          \
  ([] {                                                                                                     \
    static const auto function = reinterpret_cast<decltype(&PMPI_##name)>(dlsym(RTLD_NEXT, "PMPI_" #name)); \
    return function;                                                                                        \
  }())

/// In a wrapper, where the application called it.
#define CALL_SITE __builtin_return_address(0)
