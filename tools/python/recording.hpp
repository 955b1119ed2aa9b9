#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/program/recorder.hpp"

namespace hccl_diag::pipeline {

/// The `with Chip` block that is open. Programs do not name the chip in their calls, so there is at most one in a
/// process, guarded by Python's global lock.
class Recording {
 public:
  /// Stands for an instruction that has been constructed and is yet to be called.
  struct Ticket {
    std::uint64_t recording = 0;
    std::pair<const Site*, std::string_view> origin;
  };

  /// `frame` holds the `with` statement.
  static void open(Recorder fresh, pybind11::object frame);
  /// Forgets the open recording, if any.
  static void close();
  static Recording* if_open();
  /// Fails if none is open.
  static Recording& current();

  /// The line that is running, with its callers inside the block.
  const Site* site() const;

  Ticket note_constructed(std::string_view function);
  void note_called(Ticket& ticket);
  std::vector<std::string> warnings_about_uncalled() const;

  Recorder recorder;

 private:
  Recording(Recorder fresh, pybind11::object frame, std::uint64_t serial)
      : recorder(std::move(fresh)), frame_(std::move(frame)), serial_(serial) {}

  pybind11::object frame_;
  std::uint64_t serial_;
  std::map<std::pair<const Site*, std::string_view>, std::int64_t> uncalled_;
};

}  // namespace hccl_diag::pipeline
