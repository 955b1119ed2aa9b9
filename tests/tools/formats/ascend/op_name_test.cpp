#include "formats/ascend/files/op_name.hpp"

#include <catch2/catch.hpp>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

TEST_CASE("op names give their parts with and without an iteration") {
  const OpName current = parse_op_name("hcom_allReduce__062_15_2");
  CHECK(current.type == "hcom_allReduce_");
  CHECK(current.group_digits == "062");
  CHECK(current.index == 15U);

  const OpName older = parse_op_name("hcom_allGather__662_7");
  CHECK(older.type == "hcom_allGather_");
  CHECK(older.index == 7U);
  CHECK(!parse_op_name("HcomBarrier").index);
}

TEST_CASE("a communicator's id is the profiler's hash of its name") {
  CHECK(group_id_of("group_name_0") == "5862276093215481612");
  CHECK(group_id_of("group_name_5") == "5862276114690318097");
}

TEST_CASE("the matrix files an op under the leftmost type in its name") {
  CHECK(matrix_type_of("hcom_allReduce__1_2_1") == "allreduce");
  CHECK(matrix_type_of("hcom_reduceScatter__1_2_1") == "reduce");
  CHECK(matrix_type_of("hcom_batchSendRecv__1_2_1") == "batchsendrecv");
  CHECK(matrix_type_of("hcom_barrier__1_2_1") == "hcom_barrier");
}

TEST_CASE("an op's size is its count times its type's") {
  CHECK(TimedOp{.data_type = "BFP16", .count = 10}.bytes() == 20U);
  CHECK(TimedOp{.data_type = "FP8E4M3", .count = 10}.bytes() == 10U);
  CHECK(!TimedOp{.data_type = "INVALID_TYPE", .count = 10}.bytes());
}

}  // namespace hccl_diag::ascend
