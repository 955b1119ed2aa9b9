# A test script: fails unless LIBRARY exports exactly the symbols that the file EXPECTED lists. NM names the tool.
execute_process(COMMAND "${NM}" --dynamic --defined-only --format=posix "${LIBRARY}"
  OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${table}")
list(REMOVE_ITEM exported "")
file(STRINGS "${EXPECTED}" expected REGEX "^[^#]")

set(missing ${expected})
list(REMOVE_ITEM missing ${exported})
list(REMOVE_ITEM exported ${expected})
if(missing OR exported)
  message(FATAL_ERROR "${LIBRARY}\n  lacks: ${missing}\n  also exports: ${exported}")
endif()
