#include "python/recording.hpp"

#include <algorithm>

#include "io/error.hpp"
#include "python/call_sites.hpp"

namespace hccl_diag::pipeline {
namespace {

/// Not a smart pointer: one left open must not be destroyed after the interpreter.
Recording* open_recording = nullptr;
std::uint64_t recordings_opened = 0;

}  // namespace

void Recording::open(Recorder fresh, pybind11::object frame) {
  if (open_recording != nullptr) fail("chips do not nest: another \"with Chip(...)\" block is still open");
  open_recording = new Recording(std::move(fresh), std::move(frame), ++recordings_opened);
}

void Recording::close() { delete std::exchange(open_recording, nullptr); }

Recording* Recording::if_open() { return open_recording; }

Recording& Recording::current() {
  if (open_recording == nullptr) fail("this call belongs inside a \"with Chip(...)\" block");
  return *open_recording;
}

const Site* Recording::site() const { return current_line_with_callers(frame_.ptr()); }

Recording::Ticket Recording::note_constructed(std::string_view function) {
  const Ticket ticket{serial_, {current_line(), function}};
  ++uncalled_[ticket.origin];
  return ticket;
}

void Recording::note_called(Ticket& ticket) {
  if (std::exchange(ticket.recording, 0) == serial_) --uncalled_[ticket.origin];
}

std::vector<std::string> Recording::warnings_about_uncalled() const {
  std::vector<std::string> warnings;
  for (const auto& [origin, count] : uncalled_) {
    if (count == 0) continue;
    warnings.push_back(
        fmt::format("{0}: {1}(...) is constructed but never called, so it is not in the model; write {1}(...)()",
                    origin.first->text(), origin.second));
  }
  std::sort(warnings.begin(), warnings.end());
  return warnings;
}

}  // namespace hccl_diag::pipeline
