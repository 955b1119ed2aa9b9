#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

/// An event of a trace that msprof or PyTorch's profiler wrote. Ids are given as text, whatever their type.
struct ForeignEvent {
  std::string json;  ///< The whole event, with its flow id made unique to its file.
  std::string phase;
  std::string name;
  std::string category;
  std::string pid;
  std::string tid;
  std::string flow_id;
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> duration_ns;
  std::string args_json;
  std::string first_argument;  ///< The content of a metadata event.
};

/// Passes on all events but the order of processes, which would disturb ours. Flow ids get `flow_suffix`, so that
/// those of two files do not meet. A damaged file is read up to the damage.
void read_foreign_trace(const std::filesystem::path& path, std::string_view flow_suffix, const InputWarnings& warnings,
                        const std::function<void(const ForeignEvent&)>& take);

}  // namespace hccl_diag::serving
