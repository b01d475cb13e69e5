find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

function(add_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ropecheck_header m)
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic-errors)
  set_target_properties(${name} PROPERTIES C_STANDARD 99)
endfunction()
add_plugin(example_plugin ${PROJECT_SOURCE_DIR}/impl/examples/minimal.c)
add_plugin(misbehaving_plugin plugins/misbehaving.c)
add_plugin(no_entry_plugin plugins/no_entry.c)
add_library(fake_cuda_driver SHARED plugins/fake_cuda_driver.c)
set_target_properties(fake_cuda_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_plugin(device_plugin plugins/on_device.c)
target_link_libraries(device_plugin PRIVATE fake_cuda_driver)

add_executable(linked_example ${PROJECT_SOURCE_DIR}/impl/examples/linked.c)
target_link_libraries(linked_example PRIVATE cpu frequencies)

add_library(test_support STATIC support/causes.cpp support/command.cpp support/targets.cpp)
target_link_libraries(test_support PUBLIC ropecheck_fuzzing ropecheck_report ropecheck_accuracy ropecheck_impl
  GTest::gmock_main)
expose(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  ROPECHECK_COMMAND="$<TARGET_FILE:ropecheck>"
  DEVICE_PLUGIN="$<TARGET_FILE:device_plugin>"
  EXAMPLE_PLUGIN="$<TARGET_FILE:example_plugin>"
  MISBEHAVING_PLUGIN="$<TARGET_FILE:misbehaving_plugin>"
  NO_ENTRY_PLUGIN="$<TARGET_FILE:no_entry_plugin>")

file(GLOB tests CONFIGURE_DEPENDS */*_test.cpp)
if(TARGET ropecheck_ggml)
  set_source_files_properties(impl/tightness_test.cpp PROPERTIES COMPILE_DEFINITIONS GGML_PLUGIN)
else()
  list(FILTER tests EXCLUDE REGEX ggml_test)
endif()
if(NOT TARGET ropecheck_opencl)
  list(FILTER tests EXCLUDE REGEX opencl_test)
endif()
list(FILTER tests EXCLUDE REGEX fuzzer_test)
add_executable(ropecheck_tests ${tests})
get_property(modules GLOBAL PROPERTY modules)
add_dependencies(ropecheck_tests ropecheck ${modules} device_plugin example_plugin misbehaving_plugin no_entry_plugin)
# The files of one folder are compiled together.
set_target_properties(ropecheck_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(file IN LISTS tests)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_link_libraries(ropecheck_tests PRIVATE
  test_support ropecheck_builtins pugixml::pugixml)
# Optimising the tests themselves would double the build's time and gain nothing.
target_compile_options(ropecheck_tests PRIVATE -O0)
target_compile_options(test_support PRIVATE -O0)
gtest_discover_tests(ropecheck_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)

# Apart from the others, so that those need not wait for the fuzzer's build.
if(TARGET ropecheck-fuzz)
  add_plugin(instrumented_plugin plugins/misbehaving.c)
  target_compile_options(instrumented_plugin PRIVATE -xc -g -O1 -fsanitize=address,undefined,fuzzer-no-link)
  set_target_properties(instrumented_plugin PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    C_COMPILER_LAUNCHER "${PROJECT_SOURCE_DIR}/fuzz/with-clang;${ROPECHECK_CLANG}")
  add_executable(fuzzer_tests cli/fuzzer_test.cpp)
  target_link_libraries(fuzzer_tests PRIVATE test_support ropecheck_builtins)
  target_compile_options(fuzzer_tests PRIVATE -O0)
  target_compile_definitions(fuzzer_tests PRIVATE INSTRUMENTED_PLUGIN="$<TARGET_FILE:instrumented_plugin>")
  add_dependencies(fuzzer_tests commands instrumented_plugin misbehaving_plugin)
  gtest_discover_tests(fuzzer_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST TEST_PREFIX fuzzer_tests. PROPERTIES TIMEOUT 600)
endif()

# `make bench` builds this ggml for the processor at hand.
set(native_ggml ${PROJECT_BINARY_DIR}/llama.cpp)
if(EXISTS ${native_ggml}/built)
  add_library(kernel_timers MODULE EXCLUDE_FROM_ALL bench/kernel_timers.cpp)
  target_include_directories(kernel_timers SYSTEM PRIVATE ${native_ggml}/ggml/include)
  target_link_libraries(kernel_timers PRIVATE ropecheck_cpu
    ${native_ggml}/build/bin/libggml-cpu.so ${native_ggml}/build/bin/libggml-base.so)
endif()

add_executable(judge_bench EXCLUDE_FROM_ALL bench/judge_bench.cpp)
target_link_libraries(judge_bench PRIVATE ropecheck_cases benchmark::benchmark_main)

add_executable(fault_study EXCLUDE_FROM_ALL bench/fault_study.cpp)
target_link_libraries(fault_study PRIVATE test_support ropecheck_builtins)
add_executable(alarm_count EXCLUDE_FROM_ALL bench/alarm_count.cpp)
target_link_libraries(alarm_count PRIVATE test_support ropecheck_builtins)
optimise_lightly(fault_study alarm_count)
