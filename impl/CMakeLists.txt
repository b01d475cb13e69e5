# Kernels can include nothing from reference/: a shared mistake would pass its own test.
add_library(ropecheck_impl INTERFACE)
expose(ropecheck_impl INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
link_libraries($<BUILD_INTERFACE:ropecheck_impl>)

add_library(ropecheck_header INTERFACE)
target_include_directories(ropecheck_header INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(ropecheck_header PROPERTIES EXPORT_NAME header)

add_library(ropecheck_cpu STATIC cpu/api.cpp cpu/convert.cpp cpu/fused.cpp cpu/rope.cpp cpu/threads.cpp
  kernels/planes.cpp)
target_link_libraries(ropecheck_cpu PUBLIC ropecheck_options ropecheck_impl hwy::hwy Threads::Threads)
set_target_properties(ropecheck_cpu PROPERTIES UNITY_BUILD OFF)  # Highway includes a file again.
# Each instruction set is another compilation, and SSE4 has replaced SSSE3 everywhere.
target_compile_definitions(ropecheck_options INTERFACE HWY_DISABLED_TARGETS=HWY_SSSE3)
add_user_library(cpu $<TARGET_OBJECTS:ropecheck_cpu>)
target_link_libraries(cpu PRIVATE hwy::hwy Threads::Threads)
set_target_properties(cpu PROPERTIES LINKER_LANGUAGE CXX)

# An object library, because these files register themselves and nothing refers to them.
file(GLOB plain_and_faulty CONFIGURE_DEPENDS plain/*.cpp faults/*.cpp)
add_library(ropecheck_builtins OBJECT builtins.cpp cpu/plugin.cpp cuda/emulation.cpp ${plain_and_faulty})
target_link_libraries(ropecheck_builtins PUBLIC ropecheck_cpu)

# A target that needs another library is a plug-in beside the command, which so needs none of them.
function(add_module name)
  add_library(ropecheck_${name} MODULE ${ARGN})
  target_link_libraries(ropecheck_${name} PRIVATE ropecheck_options ropecheck_header)
  set_target_properties(ropecheck_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ropecheck-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set_property(GLOBAL APPEND PROPERTY modules ropecheck_${name})
endfunction()

if(CMAKE_CUDA_COMPILER)
  add_user_library(cuda cuda/rope.cu kernels/planes.cpp)
  add_module(cuda cuda/plugin.cpp)
  target_link_libraries(ropecheck_cuda PRIVATE cuda CUDA::cudart_static)
  add_module(cuda_fused cuda/fused_plugin.cpp)
  target_link_libraries(ropecheck_cuda_fused PRIVATE cuda CUDA::cudart_static)
  add_module(fast_math examples/fast_math.cu)
  # clang-tidy cannot read nvcc's command lines. It sees the kernel's body in the emulation.
  set_target_properties(cuda ropecheck_fast_math PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

if(OpenCL_FOUND)
  add_user_library(opencl opencl/rope.cpp kernels/planes.cpp)
  embed(opencl kNumbersSource opencl/numbers.cl kLaunchSource kernels/launch.h kTurningSource kernels/turning.h
    kThreadSource kernels/thread.h kFusedThreadSource kernels/fused_thread.h)
  target_link_libraries(opencl PRIVATE OpenCL::OpenCL)
  add_module(opencl opencl/plugin.cpp)
  target_link_libraries(ropecheck_opencl PRIVATE opencl OpenCL::OpenCL)
  add_module(opencl_fused opencl/fused_plugin.cpp)
  target_link_libraries(ropecheck_opencl_fused PRIVATE opencl OpenCL::OpenCL)
endif()

# A hint, not CMAKE_PREFIX_PATH, so that a conda environment supplies nothing else.
set(GGML_ROOT "" CACHE PATH "Where ggml is installed, if not in a standard place")
find_path(GGML_INCLUDE_DIR ggml-cpu.h HINTS ${GGML_ROOT}/include)
find_library(GGML_BASE_LIBRARY ggml-base HINTS ${GGML_ROOT}/lib)
find_library(GGML_CPU_LIBRARY ggml-cpu HINTS ${GGML_ROOT}/lib)
if(GGML_INCLUDE_DIR AND GGML_BASE_LIBRARY AND GGML_CPU_LIBRARY)
  message(STATUS "Building the ggml adapter against ${GGML_CPU_LIBRARY}")
  add_library(ggml_cpu INTERFACE)
  target_include_directories(ggml_cpu SYSTEM INTERFACE ${GGML_INCLUDE_DIR})
  target_link_libraries(ggml_cpu INTERFACE ${GGML_CPU_LIBRARY} ${GGML_BASE_LIBRARY} m)
  add_module(ggml adapters/ggml.c)
  target_link_libraries(ropecheck_ggml PRIVATE ggml_cpu)
  add_module(ggml_fused adapters/ggml_fused.c)
  target_link_libraries(ropecheck_ggml_fused PRIVATE ggml_cpu)
endif()
