#include "io/charts/png.hpp"

#include <zlib.h>

#include <cstdlib>

#include "io/error.hpp"

namespace {

/// zlib's files are a fraction of the size of those from stb's own compressor. stb frees the result.
unsigned char* compress_with_zlib(const unsigned char* data, int size, int* result_size, int /*quality*/) {
  uLongf length = compressBound(static_cast<uLong>(size));
  auto* result = static_cast<unsigned char*>(std::malloc(length));
  if (result == nullptr || compress(result, &length, data, static_cast<uLong>(size)) != Z_OK) {
    std::free(result);
    return nullptr;
  }
  *result_size = static_cast<int>(length);
  return result;
}

}  // namespace

#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS compress_with_zlib
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

namespace hccl_diag::chart {

std::string encode_png(std::span<const std::uint8_t> rgb, Size size) {
  const auto append = [](void* file, void* bytes, int count) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), static_cast<std::size_t>(count));
  };
  std::string file;
  if (stbi_write_png_to_func(append, &file, size.width, size.height, 3, rgb.data(), 0) == 0) {
    fail("there is not enough memory for a picture of {} by {} pixels", size.width, size.height);
  }
  return file;
}

}  // namespace hccl_diag::chart
