#include "python/recording.hpp"

#include <algorithm>
#include <tuple>

#include "io/console.hpp"
#include "pipeline/costs/fitted_rates.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr int max_frames = 5;
/// `inspect.CO_NEWLOCALS`, which the code of a function has and that of a module lacks.
constexpr std::int64_t function_code_flag = 2;

/// Not a smart pointer: one left open must not be destroyed after the interpreter.
Recording* open_recording = nullptr;
std::uint64_t recordings_made = 0;

/// The stable ABI reaches frames only through their attributes. Interned names make those look-ups cheap.
struct AttributeNames {
  PyObject* code = PyUnicode_InternFromString("f_code");
  PyObject* position = PyUnicode_InternFromString("f_lasti");
  PyObject* caller = PyUnicode_InternFromString("f_back");
  PyObject* flags = PyUnicode_InternFromString("co_flags");
};

/// Looks a call up by its position in the byte code, because finding its line number takes a scan of the line table.
const Site* intern_site(PyObject* frame, Object code, std::int64_t position, const Site* caller) {
  static auto& by_position = *new std::map<std::tuple<const PyObject*, std::int64_t, const Site*>, const Site*>;
  static auto& by_line = *new std::map<std::tuple<std::string, int, const Site*>, Site>;

  const Site*& site = by_position[{code.get(), position, caller}];
  if (site != nullptr) return site;
  PyObject* kept_code = code.release();  // Its address is a key from now on, so it must not be freed.
  const std::string file = to_text(owned(PyObject_GetAttrString(kept_code, "co_filename")).get(), "a file's name");
  const Object number = owned(PyObject_GetAttrString(frame, "f_lineno"));
  const int line = number.get() == Py_None ? 0 : static_cast<int>(to_integer(number.get(), "a line number"));
  site = &by_line.try_emplace({file, line, caller}, Site{file, line, caller}).first->second;
  return site;
}

/// Follows the callers of `frame` as far as the frame `outermost` or the top level of a module.
const Site* site_with_callers(PyObject* frame, const PyObject* outermost, int frames) {
  static const AttributeNames names;
  const auto integer = [](PyObject* object, PyObject* name) {
    return to_integer(owned(PyObject_GetAttr(object, name)).get(), "a frame's attribute");
  };
  Object code = owned(PyObject_GetAttr(frame, names.code));
  const Site* caller = nullptr;
  if (frames > 1 && frame != outermost && (integer(code.get(), names.flags) & function_code_flag) != 0) {
    const Object calling_frame = owned(PyObject_GetAttr(frame, names.caller));
    if (calling_frame.get() != Py_None) caller = site_with_callers(calling_frame.get(), outermost, frames - 1);
  }
  return intern_site(frame, std::move(code), integer(frame, names.position), caller);
}

}  // namespace

const Site* line_of(PyObject* frame) { return site_with_callers(frame, nullptr, 1); }

Recording::Recording(Recorder fresh, Object frame)
    : recorder(std::move(fresh)), frame_(std::move(frame)), serial_(++recordings_made) {}

void Recording::open(Recorder fresh, Object frame) {
  if (open_recording != nullptr) fail("chips do not nest: another \"with Chip(...)\" block is still open");
  open_recording = new Recording(std::move(fresh), std::move(frame));
}

void Recording::close() { delete std::exchange(open_recording, nullptr); }

Recording& Recording::current() {
  if (open_recording != nullptr) return *open_recording;
  static Recording outside_blocks(Recorder(CostModel(fitted_rates())), nullptr);
  return outside_blocks;
}

const Site* Recording::instruction_site(PyObject* frame) const {
  static bool warned = false;
  const Site* site = site_with_callers(frame, frame_.get(), max_frames);
  if (!frame_ && !std::exchange(warned, true)) {
    print_warning(fmt::format("{}: instructions outside a \"with Chip(...)\" block are checked, but are in no model",
                              site->text_with_callers()));
  }
  return site;
}

Recording::Ticket Recording::note_constructed(std::string_view function, const Site* line) {
  const Ticket ticket{serial_, {line, function}};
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
