#include "actors/runtime/mailbox.hpp"

#include <catch2/catch.hpp>

#include "actors/runtime/batch_pool.hpp"

using namespace hccl_diag::runtime;

TEST_CASE("a mailbox keeps a sender's order and refuses what is past its bound") {
  Mailbox<std::unique_ptr<int>> mailbox(3);
  Sender<std::unique_ptr<int>> sender(mailbox);
  CHECK(sender.try_send(std::make_unique<int>(1)));
  CHECK_FALSE(sender.try_send(std::make_unique<int>(-1), 2));
  CHECK(sender.try_send(std::make_unique<int>(2)));
  CHECK(sender.try_send(std::make_unique<int>(3)));
  CHECK_FALSE(sender.try_send(std::make_unique<int>(-1)));

  std::vector<int> received;
  for (std::unique_ptr<int> message; mailbox.try_receive(message);) received.push_back(*message);
  CHECK(received == std::vector{1, 2, 3});
}

TEST_CASE("a pool runs out, and a lease that ends gives its batch back") {
  BatchPool<int> pool;
  std::vector<Lease<int>> leases;
  while (Lease<int> lease = pool.try_take()) leases.push_back(std::move(lease));
  CHECK(leases.size() == batches_per_pool);
  leases.pop_back();
  CHECK((pool.has_any() && !pool.has_all()));
  leases.clear();
  CHECK(pool.has_all());
}
