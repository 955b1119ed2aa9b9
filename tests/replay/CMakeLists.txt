# The JSON library is header-only, unlike the tools', because this program is also cross-compiled.
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)

_hccl_diag_folder_sources(profapi_sources profapi)
hccl_diag_program(hccl-diag-replay hccl_diag nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hccl-diag-replay hcomm_diag)
target_compile_options(hccl-diag-replay PRIVATE -O0)
set_target_properties(hccl-diag-replay PROPERTIES UNITY_BUILD ON)

# Each stand-in for libprofapi has a folder of its own, away from lib/, so that no job finds it by accident.
function(replay_profapi backend)
  add_library(replay_profapi_${backend} SHARED ${profapi_sources})
  target_compile_definitions(replay_profapi_${backend} PRIVATE ${ARGN})
  set_target_properties(replay_profapi_${backend} PROPERTIES
    OUTPUT_NAME profapi LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hccl-diag/replay/${backend}")
  add_dependencies(hccl-diag-replay replay_profapi_${backend})
endfunction()

replay_profapi(msprof WITH_MSPROF WITH_MSPROF_BATCH)
replay_profapi(msprof_single WITH_MSPROF)
replay_profapi(adprof WITH_ADPROF)
replay_profapi(adprof_batch WITH_ADPROF WITH_ADPROF_BATCH)
replay_profapi(msprof_and_adprof WITH_MSPROF WITH_MSPROF_BATCH WITH_ADPROF WITH_ADPROF_BATCH)
replay_profapi(msprof_single_and_adprof WITH_MSPROF WITH_ADPROF)
