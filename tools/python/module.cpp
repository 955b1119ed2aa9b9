#include <pybind11/pybind11.h>

#include "io/error.hpp"
#include "io/output/utf8.hpp"
#include "python/bindings.hpp"

PYBIND11_MODULE(_engine, module) {
  static const pybind11::handle error_type = pybind11::exception<hccl_diag::Error>(module, "ModelError").release();
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const hccl_diag::Error& error) {
      PyErr_SetString(error_type.ptr(), hccl_diag::valid_utf8(error.what()).c_str());
    }
  });
  hccl_diag::pipeline::bind_tensor(module);
  hccl_diag::pipeline::bind_instructions(module);
  hccl_diag::pipeline::bind_chip(module);
}
