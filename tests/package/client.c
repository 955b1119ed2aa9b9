/* A user's program: it records one barrier. */
#include <hccl_diag/api.h>

int main(void) {
  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.name = "world";
  description.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = HCCL_DIAG_BARRIER;

  HcclComm comm = NULL;
  HcclDiagToken token = 0;
  return hccl_diag_comm_create(&description, &comm) || hccl_diag_op_begin(comm, &op, &token) ||
         hccl_diag_op_end(comm, token, NULL) || hccl_diag_comm_destroy(comm);
}
