#include "tests/replay/scenario.hpp"

#include <hccl_diag/control.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <string_view>

namespace hccl_diag::replay {
namespace {

std::string in_quotes(const std::string& text) { return '"' + text + '"'; }

}  // namespace

Fields::Fields(Json object, std::string where) : object_(std::move(object)), where_(std::move(where)) {
  if (!object_.is_object()) refuse("expected a JSON object");
}

void Fields::refuse(const std::string& problem) const { throw BadScenario(where_ + ": " + problem); }

const Json* Fields::find(const char* key) const {
  const auto found = object_.find(key);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::uint64_t Fields::as_number(const char* key, const Json& value) const {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_number_integer()) refuse(in_quotes(key) + " must be an integer of at most 64 bits");
  return value.get<std::uint64_t>();
}

bool Fields::flag(const char* key, bool fallback) const { return number(key, std::uint64_t{fallback}) != 0; }

std::string Fields::text(const char* key, const std::string& fallback) const {
  const Json* value = find(key);
  if (value == nullptr) return fallback;
  if (!value->is_string()) refuse(in_quotes(key) + " must be a string");
  return value->get<std::string>();
}

std::optional<std::string> Fields::nullable_text(const char* key) const {
  return is_null(key) ? std::nullopt : std::optional(text(key));
}

const Json& Fields::list(const char* key) const {
  static const Json empty = Json::array();
  const Json* value = find(key);
  if (value != nullptr && !value->is_array()) refuse(in_quotes(key) + " must be a list");
  return value == nullptr ? empty : *value;
}

std::vector<std::uint64_t> Fields::numbers(const char* key) const {
  std::vector<std::uint64_t> result;
  for (const Json& item : list(key)) result.push_back(as_number(key, item));
  return result;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> Fields::pairs(const char* key) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> result;
  for (const Json& item : list(key)) {
    if (!item.is_array() || item.size() != 2) refuse(in_quotes(key) + " must be a list of pairs");
    result.emplace_back(as_number(key, item[0]), as_number(key, item[1]));
  }
  return result;
}

std::vector<Fields> Fields::objects(const char* key) const {
  std::vector<Fields> result;
  for (const Json& item : list(key)) result.emplace_back(item, where_ + ": in " + in_quotes(key));
  return result;
}

Scenario read_scenario(const std::string& path) {
  std::ifstream file(path);
  std::vector<Fields> lines;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const std::string where = path + ":" + std::to_string(number);
    Json object = Json::parse(line, nullptr, false);
    if (object.is_discarded()) throw BadScenario(where + ": not valid JSON");
    lines.emplace_back(std::move(object), where);
  }
  if (!file.eof()) throw BadScenario(path + ": cannot read: " + std::strerror(errno));
  if (lines.empty() || !lines.front().has("side")) {
    throw BadScenario(path + ": not a scenario: its first line must be a header with a \"side\"");
  }
  return {lines.front(), {lines.begin() + 1, lines.end()}};
}

std::uint8_t task_type_of(const Fields& step) {
  // clang-format off
  static constexpr std::array<std::string_view, 23> names = {
      "SDMA", "RDMA", "REDUCE_INLINE", "REDUCE_TBE", "NOTIFY_RECORD", "NOTIFY_WAIT", "SEND_NOTIFY", "SEND_PAYLOAD",
      "WRITE_WITH_NOTIFY", "WRITE_REDUCE_WITH_NOTIFY", "CCU", "AICPU_KERNEL", "AICPU_REDUCE", "AIV",
      "UB_INLINE_WRITE", "UB_REDUCE_INLINE", "UB", "DPU_KERNEL", "DPU_THREAD_FENCE", "DPU_CHANNEL_FENCE",
      "DPU_INLINE_WRITE", "DPU_NOTIFY_WAIT", "DPU_WRITE_WITH_NOTIFY"};
  // clang-format on
  const std::string name = step.text("type", "SDMA");
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) step.refuse("unknown task type " + in_quotes(name));
  return static_cast<std::uint8_t>(found - names.begin());
}

std::uint32_t chip_of(const Fields& step) {
  const std::string name = step.text("type");
  if (name == "910B") return HCCL_DIAG_CHIP_910B;
  if (name == "910_93") return HCCL_DIAG_CHIP_910_93;
  if (name == "950") return HCCL_DIAG_CHIP_950;
  if (name == "960") return HCCL_DIAG_CHIP_960;
  step.refuse("unknown chip " + in_quotes(name) + "; use 910B, 910_93, 950 or 960");
}

}  // namespace hccl_diag::replay
