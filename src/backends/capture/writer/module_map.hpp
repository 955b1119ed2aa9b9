#pragma once

#include <cstdint>
#include <vector>

#include "backends/capture/format/definitions.hpp"

namespace hccl_diag::capture {

/// Finds the program or library that holds an address of this process.
class ModuleMap {
 public:
  /// Asks the loader, and so takes its lock, only for an address outside the modules known so far.
  CallSite locate(std::uint64_t address);

 private:
  struct Module {
    std::uint64_t begin;
    std::uint64_t end;
    std::uint64_t load_bias;
    std::string path;
    std::string build_id;
  };

  const Module* find(std::uint64_t address) const;
  void reload();

  std::vector<Module> modules_;
};

}  // namespace hccl_diag::capture
