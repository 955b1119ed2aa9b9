/* A stand-in libhcomm that shares nothing between threads, so any race that a sanitizer finds beside it is ours.
 * A communicator's handle is any small number, which is also its rank. All are named "world". */
#include <stdint.h>
#include <string.h>

static _Thread_local void* current;

#pragma GCC visibility push(default)

/* Says which communicator the name means on this thread. */
void stand_in_use(void* comm) { current = comm; }

int HcomGetCommHandleByGroup(const char* name, void** comm) {
  *comm = current;
  return strcmp(name, "world") != 0;
}

int HcclGetCommName(void* comm, char* name) {
  memcpy(name, "world", sizeof "world");
  return comm == NULL;
}

int HcclGetRankId(void* comm, uint32_t* rank) {
  *rank = (uint32_t)(uintptr_t)comm;
  return comm == NULL;
}

int HcclGetRankSize(void* comm, uint32_t* size) {
  *size = 64;
  return comm == NULL;
}

int HcclDfxRegOpInfoByCommId(char* name, void* info) { return name == NULL || info == NULL; }

int HcclCommDestroy(void* comm) { return comm == NULL; }
