#pragma once

#include <Python.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "pipeline/errors.hpp"

// Conversions between Python objects and C++ values, through the stable ABI of Python 3.9. pybind11 needs a build for
// each version of Python, and nanobind's stable build starts at 3.12.

namespace hccl_diag::pipeline {

/// Thrown when a call into Python has failed and has set its exception.
struct PythonError {};

struct ReleaseReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};

/// A reference that we own. A plain `PyObject*` is a borrowed one.
using Object = std::unique_ptr<PyObject, ReleaseReference>;

/// Takes over the new reference that a function of Python has returned. Throws if that function failed.
Object owned(PyObject* result);
Object new_reference(PyObject* borrowed);

Object from_integer(std::int64_t number);
/// Bytes that are not UTF-8 become U+FFFD.
Object from_text(std::string_view text);

// `name` is what the error calls the value if it has the wrong type.
[[noreturn]] void fail_with_type(PyObject* value, std::string_view name, std::string_view expected);
std::int64_t to_integer(PyObject* value, std::string_view name);
std::string to_text(PyObject* value, std::string_view name);

std::string to_bytes(PyObject* value);
double to_real(PyObject* value);

/// Moves a C++ value into a capsule, which is an object that Python code can hold but not look into.
template <class T>
Object to_capsule(T value) {
  const auto destroy = [](PyObject* capsule) {
    delete static_cast<T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
  };
  auto* content = new T(std::move(value));
  PyObject* capsule = PyCapsule_New(content, typeid(T).name(), destroy);
  if (capsule == nullptr) delete content;
  return owned(capsule);
}

/// The result lives as long as the capsule.
template <class T>
T& from_capsule(PyObject* capsule) {
  void* content = PyCapsule_GetPointer(capsule, typeid(T).name());
  if (content == nullptr) throw PythonError();
  return *static_cast<T*>(content);
}

/// The items of a tuple, such as the arguments of a call.
class Tuple {
 public:
  explicit Tuple(PyObject* tuple) : tuple_(tuple) {}

  Py_ssize_t size() const { return PyTuple_Size(tuple_); }
  PyObject* operator[](Py_ssize_t index) const;

 private:
  PyObject* tuple_;
};

}  // namespace hccl_diag::pipeline
