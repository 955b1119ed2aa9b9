find_package(CLI11 REQUIRED)

hccl_diag_program(generate-job CLI11::CLI11 job_generator tools_io)
target_compile_options(generate-job PRIVATE -O0)
