#pragma once

#include <string_view>
#include <vector>

#include "backends/capture/format/schema.hpp"
#include "backends/capture/format/varint.hpp"

namespace hccl_diag::capture {

/// Builds the event section of one chunk.
class EventEncoder {
 public:
  template <class Record>
  void append(const Record& record) {
    static_assert(field_count<Record> * (max_varint_size + 1) + 3 <= max_record_size);
    if (buffer_.size() - size_ < max_record_size) buffer_.resize(buffer_.size() * 2 + max_record_size);
    char* const start = buffer_.data() + size_;
    char* const end = encode(record, start + 2);
    start[0] = static_cast<char>(Schema<Record>::kind);
    start[1] = static_cast<char>(end - start - 2);
    size_ += static_cast<std::size_t>(end - start);
  }

  std::string_view bytes() const { return {buffer_.data(), size_}; }

  void clear() {
    size_ = 0;
    histories_ = {};
  }

 private:
  static constexpr std::size_t max_record_size = 512;

  template <class Record>
  char* encode(const Record& record, char* out) {
    using Layout = Schema<Record>;
    History<Record>& history = histories_;
    std::uint8_t variety = 0;
    if constexpr (Layout::varieties > 1) variety = static_cast<std::uint8_t>(Layout::variety(record));
    *out++ = static_cast<char>(variety);

    auto& previous = history.fields[variety % Layout::varieties];
    const auto fields = Layout::fields(record);
    char* mask_byte = nullptr;
    unsigned mask = 0;
    for_each_field_index<Record>([&](auto index) __attribute__((always_inline)) {
      if constexpr (index % 8 == 0) {
        mask_byte = out++;
        mask = 0;
      }
      using Value = Stored<std::remove_cvref_t<decltype(std::get<index>(fields))>>;
      const auto value = static_cast<Value>(std::get<index>(fields));
      std::uint64_t& before = index < Layout::times ? history.time : previous[index];
      if (value != before) {
        const std::uint64_t delta = zigzag_delta(static_cast<Value>(before), value);
        before = value;
        mask |= 1U << index % 8;
        out = put_varint(out, delta);
      }
      if constexpr (index % 8 == 7 || index + 1 == field_count<Record>) *mask_byte = static_cast<char>(mask);
    });
    return out;
  }

  std::vector<char> buffer_;
  std::size_t size_ = 0;
  Records::Histories histories_;
};

}  // namespace hccl_diag::capture
