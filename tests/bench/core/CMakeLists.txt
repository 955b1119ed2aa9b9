add_test(NAME "stress: a short run finds no breach" COMMAND hccl-diag-bench stress --seconds 3 --seed 1)

foreach(fault lose repeat reorder late)
  add_test(NAME "stress: the planted fault '${fault}' is found" COMMAND hccl-diag-bench stress --seconds 0 --seed 1 --plant ${fault})
  set_tests_properties("stress: the planted fault '${fault}' is found" PROPERTIES
    PASS_REGULAR_EXPRESSION "BREACH: (communicator|[0-9]+ records came after STOP)" ENVIRONMENT HCCL_DIAG_ON_FULL=block)
endforeach()

add_test(NAME "bench: the standard op gives all its records" COMMAND hccl-diag-bench op --ops 1000 --idle-streams 100)
