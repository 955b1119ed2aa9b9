from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[3] / "include"
PRELUDE = """
#include <hccl_diag/api.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

HcclComm create(const char* name) {
  HcclDiagComm wanted = HCCL_DIAG_COMM_INIT;
  wanted.name = name;
  wanted.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
  wanted.rank = getenv("RANK") ? atoi(getenv("RANK")) : 0;
  wanted.rank_count = getenv("WORLD_SIZE") ? atoi(getenv("WORLD_SIZE")) : 1;
  HcclComm comm;
  if (hccl_diag_comm_create(&wanted, &comm) != HCCL_SUCCESS) abort();
  return comm;
}

void issue(HcclComm comm, int barriers, int microseconds_each) {
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = HCCL_DIAG_BARRIER;
  op.flags = HCCL_DIAG_OP_BLOCKING;
  for (HcclDiagToken token; barriers-- > 0; hccl_diag_op_end(comm, token, NULL)) {
    hccl_diag_op_begin(comm, &op, &token);
    if (microseconds_each > 0) usleep(microseconds_each);
  }
}
"""


@pytest.fixture
def api_program(compile_c, build_dir):
    """Builds C text against our C API. It may call `create(name)` and `issue(comm, barriers, microseconds_each)`."""
    lib = build_dir / "lib"
    return lambda source, *flags, name="app": compile_c(name, PRELUDE + source, *flags, f"-I{INCLUDE}", f"-L{lib}",
                                                        f"-Wl,-rpath,{lib}", "-lhccl_diag")
