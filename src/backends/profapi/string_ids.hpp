#pragma once

#include <string>
#include <vector>

#include "backends/profapi/library.hpp"
#include "backends/profapi/string_keys.hpp"
#include "events/comm.hpp"
#include "support/name_table.hpp"

namespace hccl_diag::profapi {

/// Asks libprofapi for string ids, and remembers them. They cannot be computed here, because asking for one is what
/// enters the string into the dictionary that msprof decodes with. Each profiling run has a new dictionary, and so
/// needs a new StringIds.
class StringIds {
 public:
  StringIds(const Library& library, const NameTable& names) : ask_(library.string_id), names_(&names) {}

  StringId find(StringKey key, const CommInfo& comm);

 private:
  std::string text_of(StringKey key, const CommInfo& comm) const;

  decltype(Library::string_id) ask_;
  const NameTable* names_;
  std::vector<StringId> by_key_;
  CommId group_of_ = no_comm;  ///< The communicator whose name's id `by_key_` holds.
};

}  // namespace hccl_diag::profapi
