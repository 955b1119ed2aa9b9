#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace hccl_diag::api {

/// Maps keys to pointers; a key may have several. Reading takes no lock, and changes must not overlap. A node stays in
/// its bucket and is reused there, so a reader never follows a freed one.
template <class Value>
class KeyTable {
 public:
  KeyTable() = default;
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;
  ~KeyTable() {
    for (std::atomic<Node*>& bucket : buckets_) {
      for (Node* node = bucket; node != nullptr;) delete std::exchange(node, node->next);
    }
  }

  /// Returns the first value of `key` that `accepts`, or null. During a change a node may pass to another key, so
  /// `accepts` must check that the value is really the one that is wanted.
  Value* find(std::uint64_t key, auto&& accepts) const {
    for (const Node* node = buckets_[index_of(key)]; node != nullptr; node = node->next) {
      if (node->key != key) continue;
      Value* const value = node->value;
      if (value != nullptr && accepts(*value)) return value;
    }
    return nullptr;
  }

  void add(std::uint64_t key, Value& value) {
    std::atomic<Node*>& bucket = buckets_[index_of(key)];
    Node* node = bucket;
    while (node != nullptr && node->value != nullptr) node = node->next;
    if (node == nullptr) bucket = node = new Node{.next = bucket};
    node->key = key;
    node->value = &value;
  }

  void remove(std::uint64_t key, const Value& value) {
    for (Node* node = buckets_[index_of(key)]; node != nullptr; node = node->next) {
      if (node->key == key && node->value == &value) node->value = nullptr;
    }
  }

 private:
  static constexpr int bucket_bits = 8;

  struct Node {
    std::atomic<std::uint64_t> key = 0;
    std::atomic<Value*> value = nullptr;
    Node* next = nullptr;
  };

  /// Keys may be addresses, whose low bits are all alike.
  static std::size_t index_of(std::uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - bucket_bits); }

  std::atomic<Node*> buckets_[1 << bucket_bits] = {};
};

}  // namespace hccl_diag::api
