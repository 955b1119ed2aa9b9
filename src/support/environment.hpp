#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag {

/// Reads settings. A bad value gets one warning that names it, and the default. An empty value counts as unset.
class Environment {
 public:
  using Lookup = std::function<const char*(const char*)>;
  using Warn = std::function<void(std::string_view)>;

  struct Range {
    std::uint64_t least;
    std::uint64_t most;
  };

  /// The process's own variables and standard error.
  Environment();
  Environment(Lookup lookup, Warn warn) : lookup_(std::move(lookup)), warn_(std::move(warn)) {}

  std::string string(const char* name) const;
  std::uint64_t number(const char* name, Range range, std::uint64_t fallback) const;

  /// A number that may end in K, M or G (or KB, KiB and so on), each a power of 1024.
  std::uint64_t bytes(const char* name, Range range, std::uint64_t fallback) const;

  /// The index of the word given, in any letter case. The first word is the default.
  std::size_t choice(const char* name, std::initializer_list<std::string_view> words) const;

  /// For other programs' variables, about which we never warn: the first of `names` that holds a number.
  std::optional<std::uint32_t> first_number(std::initializer_list<const char*> names) const;

  /// For a value that its reader checks by itself.
  void warn(std::string_view message) const { warn_(message); }

 private:
  std::uint64_t checked(const char* name, std::optional<std::uint64_t> (*parse)(std::string_view), Range range,
                        std::uint64_t fallback) const;

  Lookup lookup_;
  Warn warn_;
};

}  // namespace hccl_diag
