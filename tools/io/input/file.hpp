#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;

// Reading of files. One that starts with gzip's magic number is decompressed, whatever its name. Failures throw
// an `Error` that names the file.

namespace hccl_diag {

inline constexpr std::uint64_t mebibyte = 1 << 20;
inline constexpr std::uint64_t gibibyte = 1 << 30;

/// Reads a file piece by piece, for files that are too large to hold in memory.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);

  bool compressed();
  void rewind();
  /// Returns less than `size` only at the end.
  std::size_t read(char* into, std::size_t size);

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Refuses content of more than `max_bytes`, without holding it in memory first. The result has spare capacity, so
/// that simdjson can parse it in place.
std::string read_bytes(const std::filesystem::path& path, std::uint64_t max_bytes);

/// Does the same, but reuses the memory of `content`.
void read_bytes(const std::filesystem::path& path, std::uint64_t max_bytes, std::string& content);

/// Reads a text file and converts it to UTF-8 with "\n" line ends.
std::string read_text(const std::filesystem::path& path, std::uint64_t max_bytes);

/// Reads up to `count` bytes from the start, which callers use to recognise a format.
std::string read_first_bytes(const std::filesystem::path& path, std::size_t count);

bool is_gzipped(const std::filesystem::path& path);

}  // namespace hccl_diag
