cmake_minimum_required(VERSION 3.22)
project(client C CXX)

include(FetchContent)
FetchContent_Declare(hccl_diag GIT_REPOSITORY "${HCCL_DIAG_URL}" GIT_TAG "${HCCL_DIAG_COMMIT}")
FetchContent_MakeAvailable(hccl_diag)

add_executable(client ../client.c)
target_link_libraries(client PRIVATE hccl_diag::hccl_diag)
