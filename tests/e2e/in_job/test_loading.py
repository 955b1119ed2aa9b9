"""Loading our libraries into a job changes nothing about the libraries that the job loads."""

import fnmatch
import json
import os
import re
import subprocess

import pytest

INTERFACES = {
    "libhccl_diag.so": ["hccl_diag_*", "Hccl*", "Hcomm*"],
    "libhccl_diag_hccl.so": ["Hccl*", "acl*", "dlsym", "_exit", "_Exit"],
    "libhccl_diag_mpi.so": ["MPI_*", "PMPI_*"],
    "libhcomm_diag.so": ["hccl_diag_device_*", "Hccl*", "Hcomm*"],
    "libms_service_profiler.so": ["[A-Z]*"],
}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")


def dynamic_entries(path, *tags):
    listing = subprocess.check_output(["readelf", "--dynamic", path], text=True)
    return re.findall(rf"\((?:{'|'.join(tags)})\).*\[(.*)\]", listing)


def is_elf(path):
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def test_every_job_library_is_checked(build_dir):
    assert {path.name for path in (build_dir / "lib").glob("*.so")} == set(INTERFACES)


@pytest.mark.parametrize("name", INTERFACES)
def test_a_job_library_needs_only_glibc(build_dir, name):
    needed = dynamic_entries(build_dir / "lib" / name, "NEEDED")
    assert "libc.so.6" in needed
    assert {library for library in needed if not GLIBC.fullmatch(library)} <= {"libhccl_diag.so.0"}


@pytest.mark.parametrize("name, patterns", INTERFACES.items())
def test_a_job_library_exports_only_its_interface(build_dir, name, patterns):
    exported = subprocess.check_output(["nm", "-Dj", "--defined-only", build_dir / "lib" / name], text=True).split()
    assert exported and set(exported) == {each for pattern in patterns for each in fnmatch.filter(exported, pattern)}


def test_no_library_or_program_searches_the_working_directory(build_dir):
    files = [path for folder in ("bin", "lib") for path in (build_dir / folder).rglob("*") if path.is_file()]
    entries = {(path.name, entry) for path in filter(is_elf, files)
               for search_path in dynamic_entries(path, "RUNPATH", "RPATH") for entry in search_path.split(":")}
    assert ("libhccl_diag_hccl.so", "$ORIGIN") in entries
    assert [(name, entry) for name, entry in entries if not entry.startswith(("/", "$ORIGIN"))] == []


def test_files_in_the_working_directory_are_not_loaded(hccl_diag, tmp_path):
    for name in ("libgcc_s.so.1", "libm.so.6", "libc.so.6", "libhccl_diag.so.0"):
        (tmp_path / name).write_text("junk")
    assert hccl_diag("record", "--mpi", "-o", "job", "--", "echo", "hello", cwd=tmp_path).stdout == "hello\n"


@pytest.mark.parametrize("library", ["libgcc_s.so.1", "libstdc++.so.6", "libsqlite3.so.0", "libmpi.so.40"])
def test_a_job_gets_its_own_copy_of_a_common_library(hccl_diag, build_dir, compile_c, tmp_path, library):
    own = compile_c(library, "int only_in_the_jobs_copy(void) { return 0; }", f"-Wl,-soname,{library}")
    extension = compile_c("extension.so", """
        int only_in_the_jobs_copy(void);
        int run(void) { return only_in_the_jobs_copy(); }""", own)
    program = compile_c("app", """#include <dlfcn.h>
        int main(int argc, char** argv) { return !dlopen(argv[1], RTLD_NOW) || !dlopen(argv[2], RTLD_NOW); }""")
    hccl_diag("record", "--mpi", "-o", tmp_path / "job", "--", program, build_dir / "lib" / "libms_service_profiler.so",
              extension)


def test_a_program_built_with_address_sanitizer_is_recorded_and_still_checked(hccl_diag, api_program, tmp_path):
    program = api_program("""
        int main(int argc, char** argv) {
          issue(create("world"), 3, 0);
          if (argc == 1) return 0;
          char* freed = malloc(1);
          free(freed);
          return *freed;
        }""", "-fsanitize=address", "-Wl,--no-as-needed")
    assert hccl_diag("record", "-o", tmp_path / "job", "--", program).stderr == ""
    assert json.loads(hccl_diag("summary", tmp_path / "job", "--json").stdout)["ranks"][0]["ops"] == {"Barrier": 3}
    faulty = hccl_diag("record", "-o", tmp_path / "faulty", "--", program, "use after free", status=42,
                       env={**os.environ, "ASAN_OPTIONS": "exitcode=42"})
    assert "heap-use-after-free" in faulty.stderr


def test_a_new_communicator_does_not_search_for_the_absent_runtime_again(api_program, tmp_path):
    program = api_program("""
        int main(int argc, char** argv) {
          for (int i = 0; i < atoi(argv[1]); ++i) hccl_diag_comm_destroy(create("brief"));
        }""")

    def searches(communicators):
        env = {**os.environ, "LD_DEBUG": "libs", "HCCL_DIAG_OUTPUT": str(tmp_path / "job")}
        done = subprocess.run([program, str(communicators)], env=env, capture_output=True, text=True, check=True)
        return len(re.findall("find library=lib(runtime|ascendcl|acl_rt)", done.stderr))

    assert searches(50) == searches(2) > 0
