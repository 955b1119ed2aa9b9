#include "serving_recorder/config/settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "support/saved_text/repair.hpp"
#include "support/saved_text/words.hpp"
#include "support/sqlite/database.hpp"
#include "support/text.hpp"

namespace hccl_diag::serving_recorder {
namespace {

constexpr double longest_time_limit_seconds = 7200;

struct Member {
  std::string key;
  std::string type;  ///< integer, real, text, true, false, null, array or object.
  std::string value;

  std::optional<int> whole_number() const {
    const std::optional<double> number = real_number();
    const bool fits = number && std::trunc(*number) == *number && std::fabs(*number) <= std::numeric_limits<int>::max();
    return fits ? std::optional(static_cast<int>(*number)) : std::nullopt;
  }
  std::optional<double> real_number() const { return parse_real(trimmed(half_width(value))); }
  std::string word() const { return lower_case(trimmed(half_width(value))); }
};

/// SQLite is loaded anyway, and its JSON functions spare the job another library.
std::vector<Member> members_of_object(const std::string& json) {
  const sqlite::Database database = sqlite::Database::open_in_memory();
  sqlite::Statement is_object = database.prepare("SELECT CASE WHEN json_valid(?1) THEN json_type(?1) END", json);
  if (!is_object.step() || is_object.text(0) != "object") throw MalformedText("is not a valid JSON object");
  std::vector<Member> members;
  for (sqlite::Statement rows = database.prepare("SELECT key, type, value FROM json_each(?)", json); rows.step();) {
    members.push_back({std::string(trimmed(rows.text(0))), std::string(rows.text(1)), std::string(rows.text(2))});
  }
  return members;
}

/// Each takes a member's value into the settings, and returns what is wrong with it, if anything.
using Problem = std::string_view;
using Setter = Problem (*)(const Member&, Settings&);

/// ms_service_profiler records on the integer 1 alone, and a cluster may run both libraries from one file.
template <bool Settings::*Field>
Problem set_switch(const Member& member, Settings& settings) {
  if (member.type != "integer" || (member.value != "0" && member.value != "1")) return "must be 0 or 1, without quotes";
  settings.*Field = member.value == "1";
  return {};
}

template <bool Settings::*Field>
Problem set_flag(const Member& member, Settings& settings) {
  const std::string word = member.word();
  settings.*Field = word == "1" || word == "true";
  return settings.*Field || word == "0" || word == "false" ? "" : "must be true or false";
}

Problem set_directory(const Member& member, Settings& settings) {
  if (member.type != "text") return "must be a path in quotes";
  if (!trimmed(member.value).empty()) settings.directory = trimmed(member.value);
  return {};
}

Problem set_level(const Member& member, Settings& settings) {
  constexpr std::pair<std::string_view, int> names[] = {{"l0", 10},
                                                        {"error", 10},
                                                        {"level_core_trace", 10},
                                                        {"level_outlier_enent", 10},
                                                        {"l1", 20},
                                                        {"info", 20},
                                                        {"level_normal_trace", 20},
                                                        {"l2", 30},
                                                        {"detailed", 30},
                                                        {"level_detailed_trace", 30},
                                                        {"verbose", 40}};
  int level = member.type == "true" || member.type == "false" ? -1 : member.whole_number().value_or(-1);
  for (const auto& [name, number] : names) {
    if (name == member.word()) level = number;
  }
  if (level < 0) return "must be ERROR, INFO, DETAILED, VERBOSE, L0, L1, L2 or a number";
  settings.level = static_cast<std::uint32_t>(level);
  return {};
}

Problem set_domains(const Member& member, Settings& settings) {
  if (member.type != "text") return "must be names in one string, separated by ;";
  const std::string names = half_width(member.value);
  settings.domains.clear();
  for (std::size_t start = 0, end = 0; start <= names.size(); start = end + 1) {
    end = std::min(names.find_first_of(";,", start), names.size());
    const std::string_view name = trimmed(std::string_view(names).substr(start, end - start));
    if (!name.empty()) settings.domains.emplace(name);
  }
  return {};
}

Problem set_time_limit(const Member& member, Settings& settings) {
  const double seconds = member.real_number().value_or(-1);
  if (seconds < 0) return "must be a number of seconds, or 0 for none";
  if (seconds == 0) return {};
  settings.time_limit = std::chrono::milliseconds(std::llround(std::min(seconds, longest_time_limit_seconds) * 1000));
  return seconds > longest_time_limit_seconds ? "is cut to the limit of 7200 seconds" : "";
}

Problem set_step_limit(const Member& member, Settings& settings) {
  const std::optional<int> steps = member.whole_number();
  if (!steps) return "must be a whole number, or -1 for none";
  if (*steps != -1) settings.step_limit = std::max(*steps, 0);
  return {};
}

Problem set_torch_steps(const Member& member, Settings& settings) {
  const int steps = member.whole_number().value_or(-1);
  settings.torch_steps = std::max(steps, 0);
  return steps < 0 ? "must be a whole number from 0" : "";
}

Problem set_task_time_level(const Member& member, Settings& settings) {
  const std::string word = member.word();
  const std::string_view level = trimmed(std::string_view(word).substr(0, word.find(';')));
  if (level == "l1") settings.task_time_level = "L1";
  return level.empty() || level == "l0" || level == "l1" ? "" : "must be L0 or L1";
}

Problem needs_collector(const Member& member, Settings& /*settings*/) {
  const bool is_off = member.value.empty() || member.whole_number().value_or(1) <= 0;
  return is_off ? "" : "needs Ascend's own collectors, which this library does not run; it records service events only";
}

Problem set_task_time(const Member& member, Settings& settings) {
  settings.wants_torch_profiler = member.whole_number() == 3;
  return settings.wants_torch_profiler ? "is passed on: the framework must run Ascend's PyTorch profiler itself"
                                       : needs_collector(member, settings);
}

Problem set_aicore_metrics(const Member& member, Settings& settings) {
  constexpr std::array<std::string_view, 8> names = {
      "arithmetic_utilization",  "pipe_utilization", "memory_bandwidth", "l0b_and_width",
      "resource_conflict_ratio", "memory_ub",        "l2_cache",         "pipe_execute_utilization"};
  const std::string word = member.word();
  for (std::size_t number = 0; number < names.size(); ++number) {
    if (word.ends_with(names[number])) settings.aicore_metrics = static_cast<int>(number);
  }
  if (word.ends_with("memory_access")) settings.aicore_metrics = 8;
  if (word.ends_with("none")) settings.aicore_metrics = 0xFF;
  return word.ends_with("none") ? "" : needs_collector(member, settings);
}

constexpr std::pair<std::string_view, Setter> setters[] = {
    {"enable", set_switch<&Settings::enable>},
    {"metric_enable", set_switch<&Settings::enable_metrics>},
    {"prof_dir", set_directory},
    {"profiler_level", set_level},
    {"domain", set_domains},
    {"timelimit", set_time_limit},
    {"profiler_step_num", set_step_limit},
    {"acl_task_time", set_task_time},
    {"acl_prof_task_time_level", set_task_time_level},
    {"aclprofAicoreMetrics", set_aicore_metrics},
    {"torch_prof_step_num", set_torch_steps},
    {"torch_prof_stack", set_flag<&Settings::torch_stacks>},
    {"torch_prof_modules", set_flag<&Settings::torch_modules>},
    {"aclDataTypeConfig", needs_collector},
    {"api_filter", needs_collector},
    {"kernel_filter", needs_collector},
    {"host_system_usage_freq", needs_collector},
    {"npu_memory_usage_freq", needs_collector},
};

}  // namespace

ParsedSettings parse_settings(std::string bytes) {
  ParsedSettings parsed;
  for (const Member& member : members_of_object(to_strict_json(to_plain_utf8(std::move(bytes))))) {
    if (member.type == "null" && !equal_ignoring_case(member.key, "enable")) continue;
    const auto* setter = std::ranges::find_if(
        setters, [&](const auto& candidate) { return equal_ignoring_case(candidate.first, member.key); });
    const Problem problem = setter == std::end(setters) ? "is not a setting" : setter->second(member, parsed.settings);
    if (!problem.empty()) parsed.warnings.push_back(text("\"{}\" {}", member.key, problem));
  }
  return parsed;
}

std::string with_home_expanded(const std::string& path) {
  const char* home = std::getenv("HOME");
  const std::string first = path.substr(0, path.find('/'));
  if (first != "~" && first != "$HOME" && first != "${HOME}") return path;
  return (home != nullptr && *home != '\0' ? home : ".") + path.substr(first.size());
}

}  // namespace hccl_diag::serving_recorder
