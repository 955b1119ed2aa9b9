#include "backends/profapi/string_ids.hpp"

#include <string>

namespace hccl_diag::profapi {

StringId StringIds::name(NameId name) {
  const auto index = static_cast<std::size_t>(name);
  if (index >= by_name_.size()) by_name_.resize(index + 1);
  return by_name_[index] != 0 ? by_name_[index] : by_name_[index] = ask(names_->text(name));
}

StringId StringIds::launched(const Launched& what) {
  if (what.is_kernel) return name(what.kernel);
  const std::string_view suffix = api_suffix(what.engine);
  StringId& id = api_names_[op_index(what.kind)][suffix.empty() ? 0 : 1];
  return id != 0 ? id : id = ask(std::string(api_name(what.kind)).append(suffix));
}

}  // namespace hccl_diag::profapi
