#include "python/call_sites.hpp"

#include <frameobject.h>
#include <pybind11/pybind11.h>

#include <map>
#include <tuple>

#include "io/output/utf8.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr int max_frames = 5;

template <class T>
pybind11::object owned(T* reference) {
  return pybind11::reinterpret_steal<pybind11::object>(reinterpret_cast<PyObject*>(reference));
}

/// Identifies a call within its code object. A line number would too, but takes a scan of the line table.
int position_in_code(PyFrameObject* frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return PyFrame_GetLasti(frame);
#else
  return frame->f_lasti;
#endif
}

const Site* intern(PyFrameObject* frame, const pybind11::object& code, const Site* caller) {
  static auto& by_position = *new std::map<std::tuple<const PyObject*, int, const Site*>, const Site*>;
  static auto& by_line = *new std::map<std::tuple<std::string, int, const Site*>, Site>;

  const Site*& site = by_position[{code.ptr(), position_in_code(frame), caller}];
  if (site != nullptr) return site;
  code.inc_ref();  // Its address is a key from now on.
  const auto file = valid_utf8(code.attr("co_filename").attr("encode")("utf-8", "replace").cast<std::string>());
  const int line = PyFrame_GetLineNumber(frame);
  site = &by_line.try_emplace({file, line, caller}, Site{file, line, caller}).first->second;
  return site;
}

const Site* site_of(PyFrameObject* frame, const PyObject* outermost, int frames) {
  static const Site unknown{"<unknown>"};
  if (frame == nullptr) return &unknown;
  const pybind11::object code = owned(PyFrame_GetCode(frame));
  const bool in_function = (reinterpret_cast<PyCodeObject*>(code.ptr())->co_flags & CO_NEWLOCALS) != 0;
  if (frames == 1 || !in_function || reinterpret_cast<PyObject*>(frame) == outermost)
    return intern(frame, code, nullptr);

  const pybind11::object back = owned(PyFrame_GetBack(frame));
  return intern(frame, code,
                back ? site_of(reinterpret_cast<PyFrameObject*>(back.ptr()), outermost, frames - 1) : nullptr);
}

}  // namespace

const Site* current_line() { return site_of(PyEval_GetFrame(), nullptr, 1); }

const Site* current_line_with_callers(const PyObject* outermost) {
  return site_of(PyEval_GetFrame(), outermost, max_frames);
}

}  // namespace hccl_diag::pipeline
