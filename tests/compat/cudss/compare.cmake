# Runs PROGRAM, a build of comparison.c, which must print comparison.txt.
execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed RESULT_VARIABLE status)
file(READ ${CMAKE_CURRENT_LIST_DIR}/comparison.txt expected)
if(status EQUAL 77)
  message("Skipped: there is no GPU")
elseif(status OR NOT printed STREQUAL expected)
  message(FATAL_ERROR "${PROGRAM} ended with ${status}, and printed:\n${printed}")
endif()
