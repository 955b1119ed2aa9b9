#include "actors/cards/graph_table.hpp"

#include <catch2/catch.hpp>
#include <thread>

namespace hccl_diag::cards {
namespace {

using GraphComms = std::vector<GraphTable::Comm>;

void* numbered_handle(std::uintptr_t number) { return reinterpret_cast<void*>(number); }

TEST_CASE("a graph has each of its communicators once, in the order of their first collective, until either is gone") {
  static GraphTable table;
  void* const graph = numbered_handle(1);
  void* const other_graph = numbered_handle(2);
  void* const a = numbered_handle(3);
  void* const b = numbered_handle(4);
  for (void* comm : {b, a, b}) table.add(graph, comm);
  table.add(other_graph, a);
  CHECK(table.comms_of(graph) == GraphComms{b, a});

  table.forget_graph(graph);
  CHECK(table.comms_of(graph).empty());
  for (void* comm : {a, b}) table.add(graph, comm);
  CHECK(table.comms_of(graph) == GraphComms{a, b});

  table.forget_comm(a);
  CHECK(table.comms_of(graph) == GraphComms{b});
  CHECK(table.comms_of(other_graph).empty());
}

TEST_CASE("threads that capture, replay and destroy graphs at once each see only their own communicator") {
  static GraphTable table;
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  for (std::uintptr_t comm = 1; comm <= 3; ++comm) {
    threads.emplace_back([&wrong, comm] {
      for (std::uintptr_t round = 0; round < 5000; ++round) {
        void* const graph = numbered_handle(4 * round + comm);
        table.add(graph, numbered_handle(comm));
        if (table.comms_of(graph) != GraphComms{numbered_handle(comm)}) ++wrong;
        table.forget_graph(graph);
      }
    });
  }
  threads.clear();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace hccl_diag::cards
