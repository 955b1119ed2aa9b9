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
  StringId& id = api_names_[op_index(what.kind)][api_suffix(what.engine).empty() ? 0 : 1];
  return id != 0 ? id : id = ask_for_api(what);
}

// `text` is always followed by a zero byte, which the library may rely on.
[[gnu::cold, gnu::noinline]] StringId StringIds::ask(std::string_view text) const {
  return ask_(text.empty() ? "" : text.data(), text.size());
}

[[gnu::cold, gnu::noinline]] StringId StringIds::ask_for_task(TaskType type) const { return ask(task_name(type)); }

[[gnu::cold, gnu::noinline]] StringId StringIds::ask_for_op(std::uint8_t index) const {
  return ask(op_names[index].tag);
}

[[gnu::cold, gnu::noinline]] StringId StringIds::ask_for_api(const Launched& what) const {
  return ask(std::string(api_name(what.kind)).append(api_suffix(what.engine)));
}

}  // namespace hccl_diag::profapi
