#include "io/input/file.hpp"

#include <zlib.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag {
namespace {

constexpr std::size_t parser_padding = 128;

/// Compressed content that grows past this size is first unpacked and discarded to learn its size, so that a file
/// above the limit never fills the memory.
constexpr std::uint64_t unmeasured_bytes = 64 * mebibyte;

/// Counts the bytes that are left by reading and discarding them. It stops once there are more than `limit`.
std::uint64_t measure_rest(InputStream& input, std::uint64_t limit) {
  std::string block(mebibyte / 4, '\0');
  std::uint64_t total = 0;
  for (std::size_t count = 1; count != 0 && total <= limit; total += count)
    count = input.read(block.data(), block.size());
  return total;
}

void refuse_above(std::uint64_t max_bytes, std::uint64_t size, const std::filesystem::path& path) {
  if (size > max_bytes) {
    fail("{}: holds more than {:g} MiB, the limit for this kind of file", path.string(),
         static_cast<double>(max_bytes) / mebibyte);
  }
}

}  // namespace

// zlib reads a file that is not compressed as it is.
InputStream::InputStream(const std::filesystem::path& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) fail_with_errno(path, "read");
  if (std::filesystem::is_directory(path)) fail("{}: is a directory, not a file", path.string());
}

bool InputStream::compressed() { return gzdirect(file_.get()) == 0; }

void InputStream::rewind() { gzrewind(file_.get()); }

std::size_t InputStream::read(char* into, std::size_t size) {
  const std::size_t count = gzfread(into, 1, size, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail_with_errno(path_, "read");
  if (status == Z_BUF_ERROR) fail("{}: the gzip data is cut short", path_.string());
  if (status != Z_OK) fail("{}: the gzip data is damaged", path_.string());
  return count;
}

void read_bytes(const std::filesystem::path& path, std::uint64_t max_bytes, std::string& content) {
  InputStream input(path);
  std::error_code is_stream;
  std::uint64_t expected = std::filesystem::file_size(path, is_stream);
  if (is_stream) expected = 0;
  bool measurable = !is_stream && input.compressed();
  if (!measurable) refuse_above(max_bytes, expected, path);

  for (std::size_t size = 0;;) {
    // One byte more than expected shows whether the end was reached.
    const std::size_t wanted = std::min(expected, max_bytes) + 1;
    content.reserve(wanted + parser_padding);
    content.resize(wanted);
    size += input.read(content.data() + size, wanted - size);
    refuse_above(max_bytes, size, path);
    if (size < wanted) return content.resize(size);

    expected = 2 * size + 4096;
    if (measurable && expected > unmeasured_bytes) {
      expected = size + measure_rest(input, max_bytes - size);
      refuse_above(max_bytes, expected, path);
      input.rewind();
      size = 0;
      measurable = false;
    }
  }
}

std::string read_bytes(const std::filesystem::path& path, std::uint64_t max_bytes) {
  std::string content;
  read_bytes(path, max_bytes, content);
  return content;
}

std::string read_text(const std::filesystem::path& path, std::uint64_t max_bytes) {
  return decode_text(read_bytes(path, max_bytes), path);
}

std::string read_first_bytes(const std::filesystem::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(InputStream(path).read(bytes.data(), count));
  return bytes;
}

bool is_gzipped(const std::filesystem::path& path) { return InputStream(path).compressed(); }

}  // namespace hccl_diag
