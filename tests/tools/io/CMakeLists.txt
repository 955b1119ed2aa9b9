hccl_diag_test(io_test tools_io ZLIB::ZLIB)
