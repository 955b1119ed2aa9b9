#include "analysis/stacks/stack_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::string_view packages_folder = "-packages/";
constexpr std::size_t most_printed_frames = 8;

bool is_installed(const Frame& frame) { return frame.file.find(packages_folder) != std::string::npos; }

}  // namespace

std::string_view short_file_of(const Frame& frame) {
  const std::string_view file = frame.file;
  return file.substr(is_installed(frame) ? file.rfind(packages_folder) + packages_folder.size() : file.rfind('/') + 1);
}

std::string describe(const Frame& frame) {
  return fmt::format("{} ({}:{})", frame.function, short_file_of(frame), frame.line);
}

std::string describe_briefly(const Stack& stack) {
  if (stack.empty()) return {};
  const auto own = std::ranges::find_if_not(stack, is_installed);
  if (own == stack.begin() || own == stack.end()) return describe(stack.front());
  return fmt::format("{}, from {}", describe(stack.front()), describe(*own));
}

std::string stack_text(const Stack& stack) {
  std::string text;
  const std::size_t shown = std::min(stack.size(), most_printed_frames);
  for (std::size_t at = 0; at < shown; ++at) text += fmt::format("    {}\n", printable(describe(stack[at])));
  if (shown < stack.size()) text += fmt::format("    and {}\n", counted(stack.size() - shown, "outer frame"));
  return text;
}

void write_stack(JsonWriter& json, const Stack& stack) {
  json.begin_array("stack");
  for (const Frame& frame : stack) {
    json.begin_object().member("function", frame.function).member("file", frame.file);
    json.member("line", frame.line).end_object();
  }
  json.end_array();
}

}  // namespace hccl_diag::collectives
