#include "backends/profapi/string_ids.hpp"

#include <algorithm>
#include <utility>

namespace hccl_diag::profapi {

StringId StringIds::find(StringKey key, const CommInfo& comm) {
  if (key >= by_key_.size()) by_key_.resize(key + 1);
  StringId& id = by_key_[key];
  if (key == string_key::group && std::exchange(group_of_, comm.id) != comm.id) id = 0;
  if (id == 0) {
    // The library may rely on a zero byte after the text.
    const std::string text = text_of(key, comm);
    id = ask_(text.c_str(), text.size());
  }
  return id;
}

std::string StringIds::text_of(StringKey key, const CommInfo& comm) const {
  using namespace string_key;
  if (key >= first_name) return std::string(names_->text(NameId{key - first_name}));
  if (key == group) return comm.name;
  if (key == algorithm) return std::string(algorithm_name);
  if (key >= first_api) {
    const std::size_t index = std::min<std::size_t>((key - first_api) / 2, op_names.size() - 1);
    return std::string(op_names[index].api).append((key - first_api) % 2 == 0 ? "" : api_suffix);
  }
  if (key >= first_op_tag) return op_names[key - first_op_tag].tag;
  return std::string(task_name(static_cast<TaskType>(key - first_task)));
}

}  // namespace hccl_diag::profapi
