#include "tests/replay/record_decoder.hpp"

#include <algorithm>
#include <cstring>

#include "tests/replay/layouts.hpp"

namespace hccl_diag::replay {
namespace {

using Strings = std::unordered_map<std::uint64_t, std::string>;

constexpr std::size_t thread_offset = 8;
constexpr std::size_t payload_offset = 24;

/// Clears each field that it reads, so that what remains is what no field explains.
class Unread {
 public:
  Unread(std::string bytes, const Strings& strings) : bytes_(std::move(bytes)), strings_(strings) {}

  std::uint64_t number(std::size_t offset, std::size_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes_.at(offset), width);
    std::memset(&bytes_.at(offset), 0, width);
    return value;
  }

  Json string_id(std::size_t offset) {
    const std::uint64_t value = number(offset, 8);
    const auto found = strings_.find(value);
    return found == strings_.end() ? Json(value) : Json(found->second);
  }

  Json fields(const Layout& layout, std::size_t base) {
    Json data = Json::object();
    for (const Field& field : layout.fields) {
      const std::size_t offset = base + field.offset;
      if (field.count == 0) {
        data[field.name] = field.is_string_id ? string_id(offset) : Json(number(offset, field.width));
        continue;
      }
      const std::size_t used = std::min(field.count, data.value("commStreamSize", field.count));
      Json& items = data[field.name] = Json::array();
      for (std::size_t i = 0; i < used; ++i) items.push_back(number(offset + i * field.width, field.width));
    }
    return data;
  }

  void expect(std::size_t offset, char value) { bytes_.at(offset) = bytes_.at(offset) == value ? '\0' : '\1'; }

  Json offsets_left() const {
    Json offsets = Json::array();
    for (std::size_t i = 0; i < bytes_.size(); ++i) {
      if (bytes_[i] != 0) offsets.push_back(i);
    }
    return offsets;
  }

 private:
  std::string bytes_;
  const Strings& strings_;
};

const char* api_name(std::uint16_t level) {
  return level == 20000 ? "acl_api" : level == 10000 ? "node_api" : level == 5500 ? "task_api" : "unknown";
}

Json payload_of(Unread& record, const Layout& layout, std::size_t length) {
  if (layout.stride == 0) return record.fields(layout, payload_offset);
  Json items = Json::array();
  for (std::size_t used = 0; used + layout.stride <= length; used += layout.stride) {
    items.push_back(record.fields(layout, payload_offset + used));
  }
  return items;
}

std::string hex_of(std::string_view bytes) {
  std::string hex;
  for (const unsigned char byte : bytes.substr(0, bytes.find_last_not_of('\0') + 1)) {
    hex += "0123456789abcdef"[byte >> 4];
    hex += "0123456789abcdef"[byte & 15];
  }
  return hex;
}

}  // namespace

std::uint64_t RecordDecoder::define_string(std::string_view text) {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const unsigned char byte : text) {
    // Signed on every CPU, as where the expected files were made.
    const std::uint32_t value = byte < 0x80 ? byte : byte | 0xFFFFFF00U;
    high = high * 29 + value;
    low = low * 131 + value;
  }
  const std::uint64_t hash = text.empty() ? UINT64_MAX : std::uint64_t{high} << 32 | low;
  strings_[hash] = text;
  return hash;
}

std::size_t RecordDecoder::size_of(Envelope envelope) {
  return envelope == Envelope::api ? 40 : envelope == Envelope::compact ? 64 : 256;
}

void RecordDecoder::decode(Envelope envelope, std::string record, Json& line) const {
  std::uint32_t thread = 0;
  std::memcpy(&thread, &record.at(thread_offset), sizeof thread);
  if (const auto alias = threads_.find(thread); alias != threads_.end()) {
    std::memcpy(&record.at(thread_offset), &alias->second, sizeof thread);
  }

  Unread unread(record, strings_);
  unread.expect(0, 0x5A);
  unread.expect(1, 0x5A);
  const auto level = static_cast<std::uint16_t>(unread.number(2, 2));
  const auto type = static_cast<std::uint32_t>(unread.number(4, 4));
  const Layout* layout = layout_of(envelope, level, type);
  line["rec"] = envelope == Envelope::api ? api_name(level) : layout != nullptr ? layout->name : "unknown";
  line["level"] = level;
  line["type"] = type;
  line["threadId"] = unread.number(thread_offset, 4);
  if (envelope == Envelope::api) {
    line["beginTime"] = unread.number(16, 8);
    line["endTime"] = unread.number(24, 8);
    line["itemId"] = unread.string_id(32);
  } else {
    const std::size_t length = unread.number(12, 4);
    line["dataLen"] = length;
    line["timeStamp"] = unread.number(16, 8);
    if (layout != nullptr) line["data"] = payload_of(unread, *layout, std::min(length, record.size() - payload_offset));
  }
  if (Json left = unread.offsets_left(); !left.empty()) line["bad_bytes"] = std::move(left);
  if (with_hex_) line["hex"] = hex_of(record);
}

}  // namespace hccl_diag::replay
