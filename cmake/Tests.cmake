# Registers tests with CTest. Test code is built without optimisation, which halves its build time.

find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

# hccl_diag_test_program(NAME FOLDER deps...): a program that tests run, in tests/bin.
function(hccl_diag_test_program name folder)
  hccl_diag_program(${name} FOLDER ${folder} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
endfunction()

# hccl_diag_test(NAME FOLDER deps...): the folder's Catch2 cases, each run as a process of its own and labelled NAME.
function(hccl_diag_test name folder)
  hccl_diag_test_program(${name} ${folder} test_support ${ARGN})
  # The first test program precompiles the headers for all of them.
  if(name STREQUAL support_test)
    target_precompile_headers(${name} PRIVATE ${HCCL_DIAG_STANDARD_HEADERS} <catch2/catch.hpp>)
  else()
    target_precompile_headers(${name} REUSE_FROM support_test)
  endif()
  catch_discover_tests(${name} TEST_PREFIX "${name}: "
    PROPERTIES LABELS ${name} TIMEOUT 300 SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

# hccl_diag_pytests(): each test_*.py in and below the calling folder, labelled with the name of its own folder.
function(hccl_diag_pytests)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/test_*.py")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME label)
    cmake_path(GET file STEM stem)
    add_test(NAME "${label}: ${stem}" COMMAND "${Python3_EXECUTABLE}" -B -m pytest "${file}")
    set_tests_properties("${label}: ${stem}" PROPERTIES
      LABELS ${label} TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "HCCL_DIAG_BUILD_DIR=${PROJECT_BINARY_DIR}")
  endforeach()
endfunction()

# hccl_diag_fuzzer(NAME LIBRARY FUNCTION): with HCCL_DIAG_FUZZ, a libFuzzer program for LIBRARY's
# `bool hccl_diag::test::FUNCTION(std::string_view)`.
function(hccl_diag_fuzzer name library function)
  if(HCCL_DIAG_FUZZ)
    file(CONFIGURE OUTPUT "${name}.cpp" CONTENT [[
#include <string_view>
namespace hccl_diag::test { bool @function@(std::string_view); }
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  hccl_diag::test::@function@({data, size});
  return 0;
}
]] @ONLY)
    add_executable(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
    target_link_libraries(${name} PRIVATE ${library})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()
