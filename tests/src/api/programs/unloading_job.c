/* Usage: unloading_job LIBRARY
 * Loads the library as Python would, with no libprofapi about, records, unloads it and lives on. Being strict C, it
 * also shows that the headers are. */
#include <dlfcn.h>
#include <string.h>
#include <threads.h>

#include "hccl/hcomm_diag.h"
#include "hccl_diag/api.h"

static void bind(void* library, const char* name, void* function) {
  void* const address = dlsym(library, name);
  memcpy(function, &address, sizeof address);
}

int main(int argc, char** argv) {
  void* const library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) return 2;
  HcclResult (*create)(const HcclDiagComm*, HcclComm*);
  HcclResult (*begin)(HcclComm, const HcclDiagOp*, HcclDiagToken*);
  bind(library, "hccl_diag_comm_create", &create);
  bind(library, "hccl_diag_op_begin", &begin);

  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  HcclComm comm = NULL;
  HcclDiagToken token = 0;
  op.kind = HCCL_DIAG_BARRIER;
  for (int index = 0; index < 2; ++index) {
    description.name = index == 0 ? "first" : "second";
    if (create(&description, &comm) != HCCL_SUCCESS || begin(comm, &op, &token) != HCCL_SUCCESS) return 3;
  }

  if (dlclose(library) != 0) return 4;
  const struct timespec a_few_ticks = {.tv_nsec = 50000000};
  thrd_sleep(&a_few_ticks, NULL);
  return 0;
}
