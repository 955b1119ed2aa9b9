#include "io/output/sink.hpp"

#include <cstdio>
#include <utility>

namespace hccl_diag {

Sink::Sink(std::size_t buffer_bytes)
    : buffer_(std::make_unique_for_overwrite<char[]>(buffer_bytes)), next_(buffer_.get()), end_(next_ + buffer_bytes) {}

void Sink::flush() {
  const char* filled_to = std::exchange(next_, buffer_.get());
  if (filled_to != next_) drain({next_, static_cast<std::size_t>(filled_to - next_)});
}

void Sink::write_past_buffer(std::string_view bytes) {
  flush();
  if (bytes.size() > room()) return drain(bytes);
  std::memcpy(next_, bytes.data(), bytes.size());
  next_ += bytes.size();
}

std::string StringSink::take() {
  flush();
  return std::exchange(text_, {});
}

// A failure stays in the stream's error flag, which the tool checks before it exits.
void StandardOutput::drain(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); }

}  // namespace hccl_diag
