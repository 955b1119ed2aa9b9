cmake_minimum_required(VERSION 3.22)
project(client C)

find_package(hccl_diag 0.1 REQUIRED)

add_executable(client ../client.c)
target_link_libraries(client PRIVATE hccl_diag::hccl_diag)
