find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

hccl_diag_library(tools_input PUBLIC saved_text tools_common simdjson::simdjson PRIVATE ZLIB::ZLIB)
