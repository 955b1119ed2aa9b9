#include "live/record/job_environment.hpp"

#include <unistd.h>

#include "io/error.hpp"

namespace hccl_diag::record {

JobEnvironment JobEnvironment::inherited() {
  JobEnvironment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) environment.values_.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::string JobEnvironment::get(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

// The loader has no quoting. It splits LD_PRELOAD at spaces and colons, and LD_LIBRARY_PATH at colons and semicolons.
void JobEnvironment::preload(const std::filesystem::path& library) {
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
  const std::string path = library;
  if (path.find_first_of(" :") == std::string::npos) return append("LD_PRELOAD", path);
  if (path.find_first_of(":;") != std::string::npos) {
    fail("{}: the loader cannot preload from a path with ':' or ';' in it; move the installation", path);
  }
  append("LD_LIBRARY_PATH", library.parent_path());
  append("LD_PRELOAD", library.filename());
}

bool JobEnvironment::prepend_python_path(const std::filesystem::path& directory) {
  const std::string path = directory;
  if (path.find(':') != std::string::npos) return false;
  std::string& list = values_["PYTHONPATH"];
  if (!(list + ':').starts_with(path + ':')) list = list.empty() ? path : path + ':' + list;
  return true;
}

void JobEnvironment::append(const std::string& name, const std::string& item) {
  std::string& list = values_[name];
  if ((':' + list + ':').find(':' + item + ':') != std::string::npos) return;
  list += list.empty() ? item : ':' + item;
}

std::vector<std::string> JobEnvironment::entries() const {
  std::vector<std::string> entries;
  entries.reserve(values_.size());
  for (const auto& [name, value] : values_) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace hccl_diag::record
