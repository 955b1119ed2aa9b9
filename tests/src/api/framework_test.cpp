#include <catch2/catch.hpp>

#include "hccl_diag/api.h"
#include "tests/src/api/job.hpp"

namespace hccl_diag::test {

static_assert(sizeof(HcclDiagGroup) == 32 && sizeof(HcclDiagSample) == 24);

TEST_CASE("a framework's calls refuse bad values, and its table of frames is bounded") {
  Job([] {
    HcclComm process = nullptr;
    HcclComm again = nullptr;
    REQUIRE(hccl_diag_process(&process) == HCCL_SUCCESS);
    REQUIRE(hccl_diag_process(&again) == HCCL_SUCCESS);
    REQUIRE(process == again);
    const HcclDiagGroup group = HCCL_DIAG_GROUP_INIT;
    REQUIRE(hccl_diag_describe_group(&group) == HCCL_E_PTR);

    HcclDiagSample sample = HCCL_DIAG_SAMPLE_INIT;
    sample.stack = 1;
    REQUIRE(hccl_diag_sample(process, &sample) == HCCL_E_PARA);
    REQUIRE(hccl_diag_stack(1, "f", "f.py", 1, &sample.stack) == HCCL_E_PARA);
    std::uint32_t frames = 0;
    while (hccl_diag_stack(0, "f", "f.py", frames, &sample.stack) == HCCL_SUCCESS) ++frames;
    REQUIRE(frames == 131'071);
    REQUIRE(hccl_diag_stack(5, "f", "f.py", 1, &sample.stack) == HCCL_E_UNAVAIL);
    REQUIRE(sample.stack == 5);
    REQUIRE(hccl_diag_sample(process, &sample) == HCCL_SUCCESS);
    REQUIRE(hccl_diag_sample(nullptr, &sample) == HCCL_E_PTR);
  }).expect_success();
}

}  // namespace hccl_diag::test
