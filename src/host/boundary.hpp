// What every C entry point needs.
#pragma once

#include <exception>

#include "hccl_diag/api.h"

namespace hccl_diag::api {

/// Nothing of ours throws into the job. Thread cancellation is no std::exception, and must pass.
[[gnu::always_inline]] inline HcclResult guarded(auto&& call, HcclResult on_fault = HCCL_SUCCESS) {
  try {
    return call();
  } catch (const std::exception&) {
    return on_fault;
  }
}

/// Checks a struct of our C API. A larger one comes from a newer header, and its further fields are ignored.
/// Once a struct grows, compare with the size that it was first released with, and copy it over its defaults.
template <class Struct>
HcclResult check_struct(const Struct* given) {
  if (given == nullptr) return HCCL_E_PTR;
  return given->size < sizeof(Struct) ? HCCL_E_PARA : HCCL_SUCCESS;
}

}  // namespace hccl_diag::api
