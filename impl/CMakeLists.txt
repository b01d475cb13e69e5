# Kernels link nothing from reference/: a shared mistake would pass its own test.
add_library(ropecheck_header INTERFACE)
target_include_directories(ropecheck_header INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

add_library(ropecheck_cpu STATIC cpu/convert.cpp cpu/phase_steps.cpp cpu/rope.cpp)
target_link_libraries(ropecheck_cpu PUBLIC ropecheck_options hwy::hwy Threads::Threads)
set_target_properties(ropecheck_cpu PROPERTIES UNITY_BUILD OFF)  # Highway includes a file again.

# An object library, because these files register themselves and nothing refers to them.
file(GLOB plain_and_faulty CONFIGURE_DEPENDS plain/*.cpp faults/*.cpp)
add_library(ropecheck_builtins OBJECT builtins.cpp cpu/plugin.cpp ${plain_and_faulty})
target_link_libraries(ropecheck_builtins PUBLIC ropecheck_cpu)

# A hint, not CMAKE_PREFIX_PATH, so that a conda environment supplies nothing else.
set(GGML_ROOT "" CACHE PATH "Where ggml is installed, if not in a standard place")
find_path(GGML_INCLUDE_DIR ggml-cpu.h HINTS ${GGML_ROOT}/include)
find_library(GGML_BASE_LIBRARY ggml-base HINTS ${GGML_ROOT}/lib)
find_library(GGML_CPU_LIBRARY ggml-cpu HINTS ${GGML_ROOT}/lib)
if(GGML_INCLUDE_DIR AND GGML_BASE_LIBRARY AND GGML_CPU_LIBRARY)
  message(STATUS "Building the ggml adapter against ${GGML_CPU_LIBRARY}")
  add_library(ropecheck_ggml MODULE adapters/ggml.c)
  target_include_directories(ropecheck_ggml SYSTEM PRIVATE ${GGML_INCLUDE_DIR})
  target_link_libraries(ropecheck_ggml PRIVATE
    ropecheck_options ropecheck_header ${GGML_CPU_LIBRARY} ${GGML_BASE_LIBRARY} m)
  set_target_properties(ropecheck_ggml PROPERTIES
    PREFIX "" OUTPUT_NAME ropecheck-ggml LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
