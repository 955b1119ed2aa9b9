#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "actors/cards/event_runtime.hpp"

namespace hccl_diag::cards {

/// Says which communicators' collectives each captured graph holds. A replay needs the answer at once, on the job's
/// thread, so this is a table without a lock and not an actor. Any thread may use it, on two conditions that the
/// runtime and HCCL impose anyway: nobody uses a graph while it is destroyed, and a communicator has one launch at a
/// time.
///
/// It frees nothing, since callers may still be running at exit. The entries of a forgotten graph are reused.
class GraphTable {
 public:
  using Comm = void*;

  void add(Graph graph, Comm comm) {
    std::atomic<Entry*>& bucket = buckets_[index_of(graph)];
    for (const Entry* entry = bucket; entry != nullptr; entry = entry->next) {
      if (entry->graph == graph && entry->comm == comm) return;
    }
    Entry& entry = claim(bucket, graph);
    entry.order = ++added_;
    entry.comm = comm;
  }

  /// Returns them in the order of their first collective.
  std::vector<Comm> comms_of(Graph graph) const {
    std::vector<std::pair<std::uint64_t, Comm>> found;
    for (const Entry* entry = buckets_[index_of(graph)]; entry != nullptr; entry = entry->next) {
      if (entry->graph != graph) continue;
      if (Comm comm = entry->comm) found.emplace_back(entry->order, comm);
    }
    std::sort(found.begin(), found.end());
    std::vector<Comm> comms;
    comms.reserve(found.size());
    for (const auto& [order, comm] : found) comms.push_back(comm);
    return comms;
  }

  /// Call these before the graph or communicator is destroyed, since another may then get its address.
  void forget_graph(Graph graph) {
    if (graph == nullptr) return;
    for (Entry* entry = buckets_[index_of(graph)]; entry != nullptr; entry = entry->next) {
      if (entry->graph != graph) continue;
      entry->comm = nullptr;
      entry->graph = nullptr;
    }
  }
  void forget_comm(Comm comm) {
    for (const std::atomic<Entry*>& bucket : buckets_) {
      for (Entry* entry = bucket; entry != nullptr; entry = entry->next) {
        Comm expected = comm;
        entry->comm.compare_exchange_strong(expected, nullptr);
      }
    }
  }

 private:
  static constexpr int bucket_bits = 10;

  struct Entry {
    std::atomic<Graph> graph = nullptr;  ///< Null while the entry is free.
    std::atomic<Comm> comm = nullptr;
    std::atomic<std::uint64_t> order = 0;
    Entry* next = nullptr;
  };

  static std::size_t index_of(Graph graph) {
    return reinterpret_cast<std::uintptr_t>(graph) * 0x9e3779b97f4a7c15 >> (64 - bucket_bits);
  }

  /// Gives the graph a free entry of its bucket, or a new one.
  static Entry& claim(std::atomic<Entry*>& bucket, Graph graph) {
    for (Entry* entry = bucket; entry != nullptr; entry = entry->next) {
      if (Graph none = nullptr; entry->graph.compare_exchange_strong(none, graph)) return *entry;
    }
    auto* const entry = new Entry{.graph = graph, .next = bucket};
    while (!bucket.compare_exchange_weak(entry->next, entry)) {
    }
    return *entry;
  }

  std::atomic<Entry*> buckets_[1 << bucket_bits] = {};
  std::atomic<std::uint64_t> added_ = 0;
};

}  // namespace hccl_diag::cards
