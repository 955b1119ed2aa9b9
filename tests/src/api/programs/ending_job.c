/* A job that ends in the way that its argument names. It makes two steps, the second as late as it can. */
#define _POSIX_C_SOURCE 200809L

#include <hccl_diag/api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static HcclComm comm;
static _Thread_local int is_inside_malloc;

/* The real ones would wait for ever for their own lock. A sanitizer brings its own. */
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
void* __libc_malloc(size_t size);
void __libc_free(void* memory);

__attribute__((visibility("default"))) void* malloc(size_t size) {
  if (is_inside_malloc) abort();
  return __libc_malloc(size);
}

__attribute__((visibility("default"))) void free(void* memory) {
  if (is_inside_malloc) abort();
  __libc_free(memory);
}
#endif

static void last_step(void) { hccl_diag_step(comm, 2); }

static void* outlive_main(void* unused) {
  sleep(2); /* Long enough to be taken for one of the library's threads. */
  last_step();
  return unused;
}

int main(int argc, char** argv) {
  const char* const way = argc == 2 ? argv[1] : "";
  if (strcmp(way, "exit handler") == 0) atexit(last_step);

  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.name = "world";
  description.flags = HCCL_DIAG_COMM_CAPTURE_ONLY;
  if (hccl_diag_comm_create(&description, &comm) != HCCL_SUCCESS) return 2;
  hccl_diag_step(comm, 1);

  if (strcmp(way, "pthread_exit") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
  }
  if (strcmp(way, "exit inside malloc") == 0) {
    last_step();
    is_inside_malloc = 1; /* As in a signal handler. */
  }
  exit(0);
}
