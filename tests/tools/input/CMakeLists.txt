find_package(ZLIB REQUIRED)

hccl_diag_test(input_test tools_input ZLIB::ZLIB)
