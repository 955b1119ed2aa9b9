# Everything lands in examples/simulated_stack of the build tree, where no real job looks, and nothing is installed.
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(.)

add_library(simulated_card SHARED stack/cluster.cpp stack/card.cpp)
target_link_libraries(simulated_card PRIVATE Threads::Threads)
target_compile_options(simulated_card PRIVATE -O2)

add_library(simulated_runtime_code OBJECT stack/acl_rt.cpp)

# simulated_runtime(NAME calls...) makes NAME/libacl_rt.so, which lacks those calls.
function(simulated_runtime name)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${name}.map")
  file(CONFIGURE OUTPUT "${script}" CONTENT "{ local: no_such_call;${ARGN}; };\n")
  add_library(simulated_${name}_runtime SHARED $<TARGET_OBJECTS:simulated_runtime_code>)
  target_link_libraries(simulated_${name}_runtime PRIVATE simulated_card)
  # A call from one of its functions to another must not reach a preloaded wrapper.
  target_link_options(simulated_${name}_runtime PRIVATE "LINKER:--version-script=${script}" LINKER:-Bsymbolic-functions)
  set_target_properties(simulated_${name}_runtime PROPERTIES
    OUTPUT_NAME acl_rt LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}" LINK_DEPENDS "${script}")
endfunction()

set(recent_calls aclrtCreateEventExWithFlag aclrtEventGetTimestamp aclmdlRI* aclrt*WithTimeout)
simulated_runtime(current nothing)
simulated_runtime(old ${recent_calls})
simulated_runtime(untimed ${recent_calls} aclrtEventElapsedTime)
simulated_runtime(queryless ${recent_calls} aclrtEventElapsedTime aclrtQueryEventStatus)

add_library(simulated_hccl SHARED stack/hccl.cpp)
target_link_libraries(simulated_hccl PRIVATE simulated_card)
target_link_options(simulated_hccl PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(simulated_hccl PROPERTIES OUTPUT_NAME hccl)

add_executable(simulated-job job/main.cpp job/options.cpp job/rank.cpp)
target_link_libraries(simulated-job PRIVATE simulated_hccl simulated_current_runtime simulated_card Threads::Threads)
# It must start on a runtime that lacks calls which it will not make.
target_link_options(simulated-job PRIVATE LINKER:-z,lazy)
add_dependencies(simulated-job simulated_old_runtime simulated_untimed_runtime simulated_queryless_runtime)
