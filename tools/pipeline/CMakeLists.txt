# Cycle counts must not depend on whether the processor fuses a multiplication with an addition.
add_compile_options(-ffp-contract=off)

add_subdirectory(costs)
add_subdirectory(program)
add_subdirectory(schedule)
add_subdirectory(results)
add_subdirectory(python)
