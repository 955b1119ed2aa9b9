#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hccl_diag::serving_recorder {

/// The content of the file that SERVICE_PROF_CONFIG_PATH names.
struct Settings {
  bool enable = false;
  bool enable_metrics = false;
  std::string directory = "~/.ms_server_profiler/";
  std::uint32_t level = 20;
  std::set<std::string> domains;  ///< Empty for all.
  std::optional<std::chrono::milliseconds> time_limit;
  std::optional<int> step_limit;

  // These are only passed on to the framework, which runs PyTorch's profiler with them.
  bool wants_torch_profiler = false;
  std::string task_time_level = "L0";
  int aicore_metrics = 1;
  int torch_steps = 0;
  bool torch_stacks = false;
  bool torch_modules = false;
};

struct ParsedSettings {
  Settings settings;
  std::vector<std::string> warnings;  ///< One for each key that is ignored, or keeps its default for a bad value.
};

/// Forgives what `to_plain_utf8` and `to_strict_json` do, the letter case of keys and words, and numbers in quotes.
/// Throws `MalformedText` if `bytes` hold no JSON object.
ParsedSettings parse_settings(std::string bytes);

/// Puts the home directory in place of a leading "~", "$HOME" or "${HOME}".
std::string with_home_expanded(const std::string& path);

}  // namespace hccl_diag::serving_recorder
