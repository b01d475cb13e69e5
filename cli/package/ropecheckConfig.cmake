include(${CMAKE_CURRENT_LIST_DIR}/ropecheckTargets.cmake)

option(ROPECHECK_FUZZ "Build ropecheck's adapters for coverage and sanitizers, and fuzz them; needs Clang" OFF)
set(ROPECHECK_FUZZ_SECONDS 60 CACHE STRING "How long each fuzzing test runs")

# ropecheck_add_test(NAME SOURCES file... [LIBRARIES library...] [ARGS option...])
#
# Builds the plug-in libNAME.so, and adds the test ropecheck.NAME, which runs `ropecheck check` on it
# with ARGS in the current source folder. Under ROPECHECK_FUZZ, ropecheck.NAME.fuzz is added too.
function(ropecheck_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LIBRARIES;ARGS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SOURCES)
    message(FATAL_ERROR "Usage: ropecheck_add_test(NAME SOURCES file... [LIBRARIES library...] [ARGS option...])")
  endif()
  add_library(${name} MODULE ${given_SOURCES})
  target_link_libraries(${name} PRIVATE ropecheck::header ${given_LIBRARIES} m)
  set(common $<TARGET_FILE:${name}> --findings ${CMAKE_CURRENT_BINARY_DIR}/findings)
  add_test(NAME ropecheck.${name} COMMAND ropecheck::command check ${common} ${given_ARGS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  if(NOT ROPECHECK_FUZZ)
    return()
  endif()
  if(NOT "${CMAKE_C_COMPILER_ID};${CMAKE_CXX_COMPILER_ID}" MATCHES Clang)
    message(FATAL_ERROR "ROPECHECK_FUZZ needs Clang; configure a new folder with CC=clang CXX=clang++")
  endif()
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-g;-O1;-fsanitize=address,undefined,fuzzer-no-link>")
  add_test(NAME ropecheck.${name}.fuzz
    COMMAND ropecheck::command fuzz ${common} --time ${ROPECHECK_FUZZ_SECONDS})
endfunction()
