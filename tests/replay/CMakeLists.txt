# The JSON library is header-only, unlike the tools', because this program is also cross-compiled.
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)

hccl_diag_program(hccl-diag-replay hccl_diag nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hccl-diag-replay hcomm_diag)
target_compile_options(hccl-diag-replay PRIVATE -O0)
set_target_properties(hccl-diag-replay PROPERTIES UNITY_BUILD ON)

add_subdirectory(profapi)
