#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace hccl_diag {

/// A buffered destination of bytes: an `OutputFile`, a string, or standard output. Only one thread may use it
/// at a time.
class Sink {
 public:
  /// The number of bytes that a caller may write after `claim`.
  static constexpr std::size_t max_claim = 256;

  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  void put(char c) {
    if (next_ == end_) flush();
    *next_++ = c;
  }
  void write(std::string_view bytes) {
    if (bytes.size() > room()) return write_past_buffer(bytes);
    if (!bytes.empty()) std::memcpy(next_, bytes.data(), bytes.size());
    next_ += bytes.size();
  }

  /// Returns room for `max_claim` bytes to format into. Pass the end of what was written to `release`.
  char* claim() {
    if (room() < max_claim) flush();
    return next_;
  }
  void release(char* end) { next_ = end; }

  void flush();

 protected:
  explicit Sink(std::size_t buffer_bytes);
  virtual void drain(std::string_view bytes) = 0;

 private:
  std::size_t room() const { return static_cast<std::size_t>(end_ - next_); }
  void write_past_buffer(std::string_view bytes);

  std::unique_ptr<char[]> buffer_;
  char* next_;
  char* end_;
};

class StringSink final : public Sink {
 public:
  StringSink() : Sink(4096) {}

  /// Returns all that was written since the last call.
  std::string take();

 private:
  void drain(std::string_view bytes) override { text_ += bytes; }

  std::string text_;
};

/// Writes to `stdout`, at the latest when it is destroyed.
class StandardOutput final : public Sink {
 public:
  StandardOutput() : Sink(1 << 16) {}
  ~StandardOutput() override { flush(); }

 private:
  void drain(std::string_view bytes) override;
};

}  // namespace hccl_diag
