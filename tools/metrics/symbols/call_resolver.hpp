#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "io/console.hpp"
#include "metrics/symbols/binary.hpp"

namespace hccl_diag::metrics {

/// Finds the calls that recorded return addresses belong to, as far as the symbols allow. It uses only a file with the
/// recorded build id: the module where it was, a copy of it in `copies`, or its installed debug file. It warns once for
/// each module that gives no lines.
class CallResolver {
 public:
  CallResolver(std::filesystem::path copies, WarningSink warn) : copies_(std::move(copies)), warn_(std::move(warn)) {}

  /// Without a symbol the function reads "libname.so+0x1a2b".
  SourcePosition resolve(const std::string& module, const std::string& build_id, std::uint64_t return_address);

 private:
  struct Module {
    std::unique_ptr<Binary> binary;
    bool warned = false;
  };

  Module find_module(const std::filesystem::path& path, const std::string& build_id) const;

  std::filesystem::path copies_;
  WarningSink warn_;
  std::map<std::pair<std::string, std::string>, Module> modules_;
};

}  // namespace hccl_diag::metrics
