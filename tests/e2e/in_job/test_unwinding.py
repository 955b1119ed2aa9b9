"""The job's exceptions, `pthread_exit` and `pthread_cancel` pass through our wrappers and their own unwinder."""

import os

import pytest

# CALL enters a wrapper, and the function behind that calls `leave`.
JOB = """
#include <pthread.h>
#include <unistd.h>
#include <cstdio>
#include <exception>

struct Failure : std::exception {};
struct Announce {
  const char* way;
  ~Announce() { std::printf("unwound by %s\\n", way); }
};
static char way;

extern "C" void leave() {
  if (way == 't') throw Failure();
  if (way == 'e') pthread_exit(&way);
  pthread_cancel(pthread_self());
  pause();
}

static void* call(void* name) {
  Announce announce{static_cast<const char*>(name)};
  way = *announce.way;
  try {
    CALL;
  } catch (const Failure&) {
    std::printf("caught, with %d uncaught\\n", std::uncaught_exceptions());
  }
  return nullptr;
}

static bool leave_by(char* name) {
  if (*name == 't') return call(name) == nullptr;
  pthread_t thread;
  void* result;
  pthread_create(&thread, nullptr, call, name);
  pthread_join(thread, &result);
  return result == (*name == 'e' ? &way : PTHREAD_CANCELED);
}
"""
PRINTED = {"throw": "caught, with 0 uncaught\nunwound by throw\n", "exit": "unwound by exit\n",
           "cancel": "unwound by cancel\n"}


# Even without us, a job with another unwinder than glibc's does not clean up after a thread that ends early.
@pytest.mark.parametrize("flags, preload, ways", [
    ([], "", PRINTED),
    (["-static-libstdc++", "-static-libgcc"], "", ["throw"]),
    ([], "libunwind.so.8", ["throw"]),
])
def test_through_the_hccl_wrapper(hccl_diag, compile_c, tmp_path, flags, preload, ways):
    compile_c("libhccl.so", "void leave(void); int HcclAllReduce(void) { leave(); return 0; }")
    source = """
        extern "C" int HcclAllReduce(void*, void*, long, int, int, void*, void*);
        #define CALL HcclAllReduce(nullptr, nullptr, 1, 0, 0, nullptr, nullptr)
        """ + JOB + "int main(int, char** argv) { return !leave_by(argv[1]); }"
    program = compile_c("app", source, "-lhccl", *flags, compiler="c++", language="c++")
    for way in ways:
        done = hccl_diag("record", "-o", tmp_path, "--", program, way, env={**os.environ, "LD_PRELOAD": preload})
        assert done.stdout == PRINTED[way] and "cannot be preloaded" not in done.stderr


def test_through_the_mpi_adapter_which_fails_the_op_and_goes_on(mpirun, compile_c, read_capture, tmp_path):
    program = compile_c("app", """
        #define OMPI_SKIP_MPICXX
        #include <mpi.h>
        #define CALL MPI_Bcast(&way, 1, MPI_CHAR, /* no such root */ 9, MPI_COMM_WORLD)
        """ + JOB + """
        void on_error(MPI_Comm*, int*, ...) { leave(); }
        int main(int argc, char** argv) {
          int provided;
          MPI_Errhandler handler;
          MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
          MPI_Comm_create_errhandler(on_error, &handler);
          MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
          if (!leave_by(argv[1])) return 1;
          MPI_Barrier(MPI_COMM_WORLD);
          return MPI_Finalize();
        }""", compiler="mpicxx", language="c++")
    for way, printed in PRINTED.items():
        assert mpirun.record(tmp_path / way, 1, program, way).output() == printed
        ops = read_capture(tmp_path / way)[0]["ops"]
        assert [(op["kind"], op["end"]["outcome"]) for op in ops] == [("Broadcast", 1), ("Barrier", 0), ("Finalize", 0)]
