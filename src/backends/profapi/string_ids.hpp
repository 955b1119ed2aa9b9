#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "backends/profapi/library.hpp"
#include "backends/profapi/wire/names.hpp"
#include "events/comm.hpp"
#include "events/profiler_record.hpp"
#include "support/name_table.hpp"

namespace hccl_diag::profapi {

/// Remembers string ids. They cannot be computed here, because asking for one is what enters the string into the
/// dictionary that msprof decodes with. Each profiling run has a new dictionary, and so needs a new StringIds.
class StringIds {
 public:
  StringIds(const Library& library, const NameTable& names) : ask_(library.string_id), names_(&names) {}

  StringId task(TaskType type) {
    StringId& id = tasks_[static_cast<std::size_t>(type)];
    return id != 0 ? id : id = ask_for_task(type);
  }

  StringId op_tag(OpKind kind) {
    const std::uint8_t index = op_index(kind);
    if (index == invalid_op_index) return UINT64_MAX;
    return op_tags_[index] != 0 ? op_tags_[index] : op_tags_[index] = ask_for_op(index);
  }

  StringId group(const CommInfo& comm) {
    if (group_of_ != comm.id) group_ = ask(comm.name);
    group_of_ = comm.id;
    return group_;
  }

  StringId algorithm() { return algorithm_ != 0 ? algorithm_ : algorithm_ = ask(algorithm_name); }
  StringId name(NameId name);
  StringId launched(const Launched& what);

 private:
  StringId ask(std::string_view text) const;
  StringId ask_for_task(TaskType type) const;
  StringId ask_for_op(std::uint8_t index) const;
  StringId ask_for_api(const Launched& what) const;

  decltype(Library::string_id) ask_;
  const NameTable* names_;
  std::array<StringId, task_type_count> tasks_{};
  std::array<StringId, op_names.size()> op_tags_{};
  std::array<std::array<StringId, 2>, invalid_op_index + 1> api_names_{};  ///< Without and with the engine's suffix.
  std::vector<StringId> by_name_;
  StringId algorithm_ = 0;
  StringId group_ = 0;
  CommId group_of_ = no_comm;
};

}  // namespace hccl_diag::profapi
