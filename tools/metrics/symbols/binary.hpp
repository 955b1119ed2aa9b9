#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

struct Dwfl;
struct Dwfl_Module;

namespace hccl_diag::metrics {

/// What is not known is empty or 0.
struct SourcePosition {
  std::string file;
  std::string function;
  std::uint32_t line = 0;
};

/// A program or library on disk, with its debug information if that is inside or installed beside it. Nothing is
/// downloaded.
class Binary {
 public:
  /// Null if the file cannot be read as ELF.
  static std::unique_ptr<Binary> open(const std::filesystem::path& path);

  /// In hexadecimal; empty if it has none.
  std::string build_id() const;

  /// `address` counts as the file does. In inlined code the position is that of the innermost function.
  SourcePosition locate(std::uint64_t address) const;

 private:
  Binary();

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace hccl_diag::metrics
