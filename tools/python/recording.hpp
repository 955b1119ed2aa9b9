#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/program/recorder.hpp"
#include "python/objects.hpp"

namespace hccl_diag::pipeline {

/// The line that a Python frame is running. Sites live as long as the process, and each line has only one.
const Site* line_of(PyObject* frame);

/// The `with Chip` block that is open. Programs do not name the chip in their calls, so there is at most one in a
/// process, guarded by Python's global lock.
class Recording {
 public:
  /// Identifies an instruction that has been constructed and is yet to be called.
  struct Ticket {
    std::uint64_t recording = 0;
    std::pair<const Site*, std::string_view> origin;
  };

  /// `frame` holds the `with` statement.
  static void open(Recorder fresh, Object frame);
  /// Forgets the open recording, if any.
  static void close();
  /// Outside any block, this is a recording that is never simulated: it only checks calls and works out their shapes.
  static Recording& current();

  /// The site of an instruction that `frame` issues, with its callers inside the block. Warns about the first
  /// instruction that stands outside any block.
  const Site* instruction_site(PyObject* frame) const;

  Ticket note_constructed(std::string_view function, const Site* line);
  void note_called(Ticket& ticket);
  std::vector<std::string> warnings_about_uncalled() const;

  Recorder recorder;

 private:
  Recording(Recorder fresh, Object frame);

  Object frame_;  ///< Null outside any block.
  std::uint64_t serial_;
  std::map<std::pair<const Site*, std::string_view>, std::int64_t> uncalled_;
};

}  // namespace hccl_diag::pipeline
