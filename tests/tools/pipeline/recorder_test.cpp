#include <catch2/catch.hpp>

#include "tests/tools/pipeline/kernel.hpp"

namespace hccl_diag::pipeline::test {

using Catch::Contains;

TEST_CASE("a destination takes over what it lacks from its source") {
  Kernel kernel;
  const auto bare = std::make_shared<Tensor>(Memory::l1, Layout{.format = Format::nz}, false, kernel.site());
  kernel.load(bare, Kernel::tensor(Memory::gm, {4, 8}));

  CHECK(bare->type() == DataType::fp16);
  CHECK(bare->shape() == Shape{4, 8});
  CHECK(bare->format() == Format::nz);
}

TEST_CASE("a refused load records nothing and leaves its destination alone") {
  Kernel kernel;
  const auto converted = std::make_shared<Tensor>(Memory::ub, Layout{.format = Format::nz}, false, kernel.site());
  CHECK_THROWS_WITH(kernel.load(converted, Kernel::gm()), Contains("cannot convert format ND to NZ"));
  CHECK_THROWS_WITH(kernel.load(Kernel::ub(4), Kernel::gm(8)), Contains("[8] does not fit into [4]"));
  CHECK_THROWS_WITH(kernel.load(Kernel::ub(), Kernel::gm(0)), Contains("is empty"));
  CHECK_THROWS_WITH(kernel.load(Kernel::ub(), Kernel::gm(), {.repeat = 0}), Contains("at least 1"));
  CHECK_THROWS_WITH(kernel.load(Kernel::tensor(Memory::l0c), Kernel::tensor(Memory::l1)),
                    Contains("no route from L1 to L0C"));

  CHECK(converted->layout.shape.empty());
  CHECK(kernel.run().timings.empty());
}

TEST_CASE("cache misses slow the routes through L2 only") {
  Kernel kernel;
  kernel.load(Kernel::tensor(Memory::l1, {50}), Kernel::gm(50));
  kernel.load(Kernel::ub(50), Kernel::gm(50));
  kernel.recorder.set_cache_hit_ratio(1);
  kernel.load(Kernel::tensor(Memory::l1, {50}), Kernel::gm(50));
  CHECK_THROWS_WITH(kernel.recorder.set_cache_hit_ratio(5), Contains("from 0 to 1"));
  kernel.run();

  CHECK(kernel.program[0].cycles == 450);
  CHECK(kernel.program[1].cycles == 100);
  CHECK(kernel.program[2].cycles == 100);
}

TEST_CASE("reductions and broadcasts reshape their output and not their input") {
  Kernel kernel;
  const TensorPtr x = Kernel::tensor(Memory::ub, {32, 128}, true);
  const TensorPtr out = Kernel::ub();
  const auto shape_after = [&](std::string_view function, std::int64_t count) {
    kernel.recorder.compute({.instruction = Kernel::instruction(function), .x = x, .output = out, .count = count},
                            kernel.site());
    return out->shape();
  };
  CHECK(shape_after("vcadd", 128) == Shape{32});
  CHECK(shape_after("vcadd", 16) == Shape{32, 8});
  CHECK(shape_after("vbrcb", 2) == Shape{32, 256});
  CHECK_THROWS_WITH(shape_after("vcadd", 0), Contains("reduce_num"));
  kernel.run();

  CHECK(x->shape() == Shape{32, 128});
  CHECK(kernel.program[0].amount == 4096);
  CHECK(kernel.program[2].amount == 8192);
}

TEST_CASE("mmad needs matching k and known dtypes") {
  Kernel kernel;
  const auto multiply = [&](Shape x, Shape y, DataType b_type) {
    const TensorPtr b = Kernel::tensor(Memory::l0c);
    b->layout.type = b_type;
    return kernel.recorder.mmad(Kernel::tensor(Memory::l0a, std::move(x)), Kernel::tensor(Memory::l0b, std::move(y)), b,
                                true, kernel.site());
  };
  CHECK(multiply({16, 32}, {32, 48}, DataType::fp32)->shape() == Shape{16, 48});
  CHECK_THROWS_WITH(multiply({16, 32}, {64, 48}, DataType::fp32), Contains("[16, 32] and [64, 48]"));
  CHECK_THROWS_WITH(multiply({16}, {16}, DataType::fp32), Contains("[m, k] and [k, n]"));
  CHECK_THROWS_WITH(multiply({16, 32}, {32, 48}, DataType::int32), Contains("FP16 FP16 INT32"));
}

TEST_CASE("a flag's pipes, id and core are checked at the call") {
  Kernel kernel;
  const auto set = [&](const char* from, const char* to, std::int64_t id) {
    kernel.recorder.set_flag(from, to, id, kernel.site());
  };
  CHECK_THROWS_WITH(set("PIPE-MTE4", "PIPE-V", 0), Contains("unknown pipe \"PIPE-MTE4\""));
  CHECK_THROWS_WITH(set("PIPE-S", "PIPE-V", -1), Contains("not -1"));
  CHECK_THROWS_WITH(set("PIPE-S", "PIPE-V", 65536), Contains("not 65536"));
  CHECK_THROWS_WITH(set("a_PIPE-S", "b_PIPE-V", 0), Contains("outside any core"));
  kernel.core("b");
  CHECK_THROWS_WITH(set("b_PIPE-S", "PIPE-V", 0), Contains("or in neither"));
  CHECK_THROWS_WITH(set("a_PIPE-S", "b_PIPE-V", 0), Contains("belongs inside Core(\"a\")"));
  CHECK_THROWS_WITH(kernel.recorder.wait_flag("b_PIPE-S", "a_PIPE-V", 0, kernel.site()),
                    Contains("inside Core(\"a\")"));
}

TEST_CASE("a long chain of slices is released without recursion") {
  TensorPtr rest = Kernel::gm(300'000);
  const std::weak_ptr<Tensor> whole = rest;
  for (std::int64_t left = 299'999; left > 200'000; --left) rest = Kernel::part(rest, 1, left);
  CHECK(rest->region().axes()[0].first == 99'999);
  rest.reset();
  CHECK(whole.expired());
}

}  // namespace hccl_diag::pipeline::test
