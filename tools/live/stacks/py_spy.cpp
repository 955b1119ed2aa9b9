#include "live/stacks/py_spy.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "io/error.hpp"
#include "io/input/json.hpp"
#include "live/programs.hpp"

namespace hccl_diag::collectives::live {
namespace {

namespace fs = std::filesystem;

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool only_passes_on(std::string_view function) {
  const bool is_private = function.starts_with('_') && !function.ends_with("__");
  return is_private || function.starts_with("wrap") || function.starts_with("decorate") || function == "inner";
}

std::vector<StackFrame> frames_of(simdjson::dom::element thread) {
  simdjson::dom::array listed;
  if (thread["frames"].get(listed) != simdjson::SUCCESS) return {};
  std::vector<StackFrame> all;
  for (const simdjson::dom::element frame : listed) {
    all.push_back({.function = std::string(json_text(frame, "name").value_or("")),
                   .file = std::string(json_text(frame, "filename").value_or("")),
                   .line = static_cast<std::uint32_t>(json_integer(frame, "line").value_or(0))});
  }
  std::vector<StackFrame> kept;
  bool has_entry = false;
  for (auto frame = all.rbegin(); frame != all.rend(); ++frame) {
    if (has_part(frame->file, "/hccl_diag_pytorch/")) continue;
    const bool is_folded = has_part(frame->file, "-packages/torch/") || frame->file.starts_with("<frozen importlib");
    if (is_folded && (has_entry || only_passes_on(frame->function))) continue;
    has_entry = is_folded;
    kept.push_back(*frame);
  }
  std::ranges::reverse(kept);
  return kept;
}

void add_search_path(std::vector<fs::path>& folders, std::string_view list) {
  std::ranges::move(search_path(list), std::back_inserter(folders));
}

/// Where a job says its programs are counts only if it is our user's: root must not run what another user names.
fs::path find_py_spy(int pid) {
  const fs::path process = fmt::format("/proc/{}", pid);
  std::vector<fs::path> folders;
  if (struct stat status{}; ::stat(process.c_str(), &status) == 0 && status.st_uid == ::geteuid()) {
    // In a virtual environment only the command line names that environment, since its Python is a link.
    std::string word;
    std::getline(std::ifstream(process / "cmdline"), word, '\0');
    std::error_code ignored;
    folders = {fs::path(word).parent_path(), fs::read_symlink(process / "exe", ignored).parent_path()};
    for (std::ifstream variables(process / "environ"); std::getline(variables, word, '\0');) {
      if (word.starts_with("PATH=")) add_search_path(folders, word.substr(word.find('=') + 1));
    }
  }
  if (const char* own = std::getenv("PATH")) add_search_path(folders, own);
  return find_program("py-spy", folders);
}

std::string explain_failure(const std::string& output) {
  if (has_part(output, "ermission") || has_part(output, "not permitted")) {
    return "py-spy may not read it: allow ptrace (kernel.yama.ptrace_scope, or SYS_PTRACE in a container)";
  }
  return fmt::format("py-spy failed, and may need an upgrade: {}", output.substr(0, output.find('\n')));
}

}  // namespace

std::vector<StackFrame> parse_py_spy_dump(std::string json) {
  JsonReader reader;
  simdjson::dom::array threads;
  if (reader.parse(std::move(json), "py-spy's output").get(threads) != simdjson::SUCCESS) return {};
  std::vector<StackFrame> best;
  int best_claim = -1;
  for (const simdjson::dom::element thread : threads) {
    bool owns_gil = false;
    if (thread["owns_gil"].get(owns_gil) != simdjson::SUCCESS) owns_gil = false;
    const bool is_main = json_text(thread, "thread_name") == "MainThread" ||
                         json_integer(thread, "os_thread_id").value_or(-1) == json_integer(thread, "pid");
    const int claim = owns_gil ? 2 : static_cast<int>(is_main);
    std::vector<StackFrame> frames = frames_of(thread);
    if (claim == 0 || claim <= best_claim || frames.empty()) continue;
    best = std::move(frames);
    best_claim = claim;
  }
  return best;
}

capture::StackDump run_py_spy(int pid) {
  const fs::path program = find_py_spy(pid);
  if (program.empty()) return {.problem = "py-spy was not found beside its Python or on PATH: pip install py-spy"};
  try {
    // It gets no variables, since some, such as RUST_LOG, would mix other text into its output.
    ProgramOutput output =
        output_of({program, "dump", "--json", "--nonblocking", "--full-filenames", "--pid", std::to_string(pid)}, {});
    if (!output.succeeded) return {.problem = explain_failure(output.text)};
    capture::StackDump dump{.frames = parse_py_spy_dump(std::move(output.text))};
    if (dump.frames.empty()) dump.problem = "py-spy found no Python frame in it";
    return dump;
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

}  // namespace hccl_diag::collectives::live
