#include "backends/profapi/library.hpp"

#include "support/loaded_library.hpp"

namespace hccl_diag::profapi {

std::optional<Library> Library::load(std::string& problem) {
  const LoadedLibrary loaded = LoadedLibrary::load(library_name);
  Library library;
  if (loaded && loaded.bind(library.register_callback, "MsprofRegisterCallback") &&
      loaded.bind(library.register_type, "MsprofRegTypeInfo") && loaded.bind(library.report_api, "MsprofReportApi") &&
      loaded.bind(library.report_compact, "MsprofReportCompactInfo") &&
      loaded.bind(library.report_additional, "MsprofReportAdditionalInfo") &&
      loaded.bind(library.string_id, "MsprofStr2Id") && loaded.bind(library.clock, "MsprofSysCycleTime")) {
    return library;
  }
  const char* reason = dlerror();
  problem = reason == nullptr ? library_name : reason;
  return std::nullopt;
}

}  // namespace hccl_diag::profapi
