# Everything lands below tests/ascend_stack in the build tree, where no real job looks. Nothing here has a run path to
# another stand-in: LD_LIBRARY_PATH picks the release, as on an Ascend host.
find_package(Threads REQUIRED)
add_custom_target(ascend_stack)
add_dependencies(ascend_stack hccl_diag_hccl)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_link_options(LINKER:--no-as-needed LINKER:-z,now "LINKER:-rpath-link,${CMAKE_CURRENT_BINARY_DIR}/cann")

# stand_in(TARGET FOLDER/NAME sources... [NEEDS libraries...]) makes FOLDER/libNAME.so.
function(stand_in target path)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "NEEDS")
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  add_library(${target} SHARED ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${target} PRIVATE hccl_diag_headers ${arg_NEEDS})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  add_dependencies(ascend_stack ${target})
endfunction()

add_library(stand_in_hcomm_code OBJECT hcomm.cpp)
target_link_libraries(stand_in_hcomm_code PRIVATE hccl_diag_headers)

stand_in(stand_in_acl_rt cann/acl_rt acl_rt.cpp)
stand_in(stand_in_hcomm cann/hcomm $<TARGET_OBJECTS:stand_in_hcomm_code> NEEDS stand_in_acl_rt)
stand_in(stand_in_compat cann/hccl_compat hccl_compat.cpp)
stand_in(stand_in_hccl cann/hccl hccl.cpp NEEDS stand_in_hcomm stand_in_compat stand_in_acl_rt)
stand_in(stand_in_job cann/stand_in_job job.cpp NEEDS stand_in_hccl Threads::Threads ${CMAKE_DL_LIBS})

# Only what we call is optimised, as the real one is: its cost counts as ours in the benchmark.
target_compile_options(stand_in_job PRIVATE -O0)
target_compile_options(stand_in_hccl PRIVATE -O0)

# A release from before libhcomm was split off.
stand_in(stand_in_old_hccl old/hccl hccl.cpp hcomm.cpp NEEDS stand_in_acl_rt)
target_compile_definitions(stand_in_old_hccl PRIVATE BEFORE_HCOMM)

# Our host library under libhcomm's name, in front of the real one under another.
stand_in(stand_in_renamed shim/hcomm_real $<TARGET_OBJECTS:stand_in_hcomm_code> NEEDS stand_in_acl_rt)
stand_in(stand_in_shim shim/hcomm $<TARGET_OBJECTS:hccl_diag>
  NEEDS stand_in_renamed "$<TARGET_PROPERTY:hccl_diag,LINK_LIBRARIES>")
set_target_properties(stand_in_hcomm stand_in_renamed stand_in_shim PROPERTIES LINKER_LANGUAGE CXX)

function(stand_in_program name)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE stand_in_job ${ARGN})
  add_dependencies(ascend_stack ${name})
endfunction()

stand_in_program(ascend-job)
stand_in_program(ascend-job-linked-before hccl_diag stand_in_hccl)
stand_in_program(ascend-job-linked-after stand_in_hccl hccl_diag)
