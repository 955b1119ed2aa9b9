hccl_diag_library(test_support PUBLIC Catch2::Catch2)
target_compile_options(test_support PRIVATE -O0)
set_source_files_properties(files.cpp PROPERTIES COMPILE_DEFINITIONS HCCL_DIAG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(catch_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
