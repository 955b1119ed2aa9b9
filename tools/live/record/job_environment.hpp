#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hccl_diag::record {

/// The environment variables that a job is started with.
class JobEnvironment {
 public:
  JobEnvironment() = default;
  static JobEnvironment inherited();

  /// Empty if it is unset.
  std::string get(const std::string& name) const;
  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }

  /// Preloads `library` behind those that the user preloads, so that theirs see each call first. It must not replace
  /// `malloc`, for programs built with AddressSanitizer are told to accept it in front of their runtime.
  void preload(const std::filesystem::path& library);

  /// Makes Python look in `directory` first. Returns false if its path cannot be said in PYTHONPATH.
  bool prepend_python_path(const std::filesystem::path& directory);

  /// "NAME=value" for each.
  std::vector<std::string> entries() const;

 private:
  void append(const std::string& name, const std::string& item);

  std::map<std::string, std::string> values_;
};

}  // namespace hccl_diag::record
