#pragma once

#include <cstdint>
#include <string_view>

namespace hccl_diag::replay {

using ProfilerCallback = std::int32_t(std::uint32_t control, void* data, std::uint32_t length);

enum class Envelope { api, compact, additional, batch };

/// What the test libprofapi.so passes its calls to. Any thread may call it.
class Profiler {
 public:
  virtual std::int32_t register_callback(std::uint32_t module, ProfilerCallback* callback) = 0;
  virtual std::int32_t register_type(std::uint16_t level, std::uint32_t type, const char* name) = 0;
  virtual std::int32_t report(const char* function, Envelope envelope, std::uint32_t aging, std::string_view bytes) = 0;
  virtual std::uint64_t string_id(std::string_view text) = 0;
  virtual std::uint64_t now() = 0;
  virtual bool has_feature(std::uint64_t feature) = 0;

 protected:
  ~Profiler() = default;
};

}  // namespace hccl_diag::replay

/// Must be called before any other function of the library. `profiler` has to outlive the process's exit handlers.
extern "C" __attribute__((visibility("default"))) void hccl_diag_replay_attach(hccl_diag::replay::Profiler* profiler);
