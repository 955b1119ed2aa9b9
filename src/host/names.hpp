#pragma once

#include <cstddef>
#include <cstring>

#include "host/lazy_instance.hpp"
#include "support/name_table.hpp"

namespace hccl_diag::api {

inline constinit LazyInstance<NameTable> name_table;

inline NameTable& names() { return name_table.get(); }

/// msprof shows these names, so they may use the whole table.
inline NameId intern_name(const char* name) {
  return name == nullptr ? NameId::none : names().intern({name, strnlen(name, NameTable::max_length)});
}

/// The names that one communicator gives with every op. Any thread may use it.
class RecentNames {
 public:
  NameId kernel(const char* name) {
    return name == nullptr ? NameId::none : kernel_.intern(names(), name, NameTable::max_length);
  }

  /// In graph mode every op may have a tag of its own. Those must not crowd out the names of kernels.
  NameId algorithm(const char* tag, std::size_t longest) {
    return algorithm_.intern(names(), tag, longest, NameTable::capacity / 2);
  }

 private:
  NameTable::Recent kernel_;
  NameTable::Recent algorithm_;
};

}  // namespace hccl_diag::api
