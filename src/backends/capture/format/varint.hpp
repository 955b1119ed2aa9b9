#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace hccl_diag::capture {

inline constexpr std::size_t max_varint_size = 10;

/// LEB128: seven bits to a byte, lowest first. Returns the end of what it wrote.
inline char* put_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

/// The step from `before` to `value`, wrapping at their width, with the sign in the lowest bit.
template <class Unsigned>
constexpr std::uint64_t zigzag_delta(Unsigned before, Unsigned value) {
  const auto delta = std::int64_t{static_cast<std::make_signed_t<Unsigned>>(value - before)};
  return (static_cast<std::uint64_t>(delta) << 1) ^ static_cast<std::uint64_t>(delta >> 63);
}

template <class Unsigned>
constexpr Unsigned apply_zigzag_delta(Unsigned before, std::uint64_t coded) {
  return static_cast<Unsigned>(before + ((coded >> 1) ^ (0 - (coded & 1))));
}

/// Reads untrusted bytes. Past their end it yields zeros, and remembers that it did.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool empty() const { return next_ == end_; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - next_); }
  bool overran() const { return overran_; }

  std::uint8_t byte() {
    if (!empty()) return static_cast<std::uint8_t>(*next_++);
    overran_ = true;
    return 0;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) break;
    }
    return value;
  }

  std::string_view bytes(std::uint64_t count) {
    if (count > size()) {
      overran_ = true;
      count = size();
    }
    next_ += count;
    return {next_ - count, count};
  }

 private:
  const char* next_;
  const char* end_;
  bool overran_ = false;
};

}  // namespace hccl_diag::capture
