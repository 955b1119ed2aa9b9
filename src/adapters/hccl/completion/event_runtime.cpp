#include "adapters/hccl/completion/event_runtime.hpp"

#include "support/loaded_library.hpp"

namespace hccl_diag::completion {

std::optional<EventRuntime> EventRuntime::find() {
  for (const char* name : {"libacl_rt.so", "libascendcl.so"}) {
    const LoadedLibrary library = LoadedLibrary::find(name);
    EventRuntime runtime;
    library.bind(runtime.get_context, "aclrtGetCurrentContext");
    library.bind(runtime.set_context, "aclrtSetCurrentContext");
    library.bind(runtime.capture_state, "aclmdlRICaptureGetInfo");
    library.bind(runtime.exchange_capture_mode, "aclmdlRICaptureThreadExchangeMode");
    if ((library.bind(runtime.create, "aclrtCreateEventExWithFlag") ||
         library.bind(runtime.create, "aclrtCreateEventWithFlag")) &&
        library.bind(runtime.record, "aclrtRecordEvent") && library.bind(runtime.query, "aclrtQueryEventStatus") &&
        library.bind(runtime.destroy, "aclrtDestroyEvent")) {
      return runtime;
    }
  }
  return std::nullopt;
}

bool EventRuntime::is_capturing(Stream stream) const {
  std::uint32_t state = 0;
  void* model = nullptr;
  return capture_state != nullptr && capture_state(stream, &state, &model) == 0 && state != 0;
}

}  // namespace hccl_diag::completion
