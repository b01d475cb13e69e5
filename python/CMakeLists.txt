# The package needs no Python to build. It is assembled in build/python/, and installed for a wheel.
# With the two files of the harness that it needs, the module takes none of the harness's objects, which need RapidCheck.
add_library(ropecheck_native MODULE native.cpp values.cpp emulator.cpp
  ../harness/memory/arena.cpp ../harness/processes/worker_signals.cpp)
target_link_libraries(ropecheck_native PRIVATE ropecheck_harness ropecheck_ptx)
expose(ropecheck_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/exported.hpp ${CMAKE_CURRENT_SOURCE_DIR}/message.hpp)
optimise_lightly(ropecheck_native)
set(package ${CMAKE_CURRENT_BINARY_DIR}/ropecheck)
set_target_properties(ropecheck_native PROPERTIES
  PREFIX "" OUTPUT_NAME native LIBRARY_OUTPUT_DIRECTORY ${package}/engine)

file(GLOB modules CONFIGURE_DEPENDS ropecheck/*.py ropecheck/py.typed)
file(GLOB adapters CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/impl/adapters/*.py)

if(SKBUILD)
  target_compile_definitions(ropecheck PRIVATE ROPECHECK_PYTHON_PACKAGE="..")
  # The wheel carries the libraries that a machine without the build's packages would lack.
  set(engine ropecheck ropecheck_native)
  if(TARGET ropecheck-fuzz)
    list(APPEND engine ropecheck-fuzz)
  endif()
  set_target_properties(${engine} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS ${engine} RUNTIME_DEPENDENCY_SET libraries DESTINATION ropecheck/engine)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ropecheck/engine
    PRE_INCLUDE_REGEXES fmt hwy jsoncpp pugixml tomlplusplus PRE_EXCLUDE_REGEXES .)
  install(FILES ${adapters} DESTINATION ropecheck/adapters)
  install(FILES ${PROJECT_SOURCE_DIR}/impl/ropecheck.h DESTINATION ropecheck/include)
  return()
endif()

target_compile_definitions(ropecheck PRIVATE ROPECHECK_PYTHON_PACKAGE="python/ropecheck")
add_dependencies(ropecheck ropecheck_native)

function(link_into folder)
  file(MAKE_DIRECTORY ${folder})
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${folder}/${name} SYMBOLIC)
  endforeach()
endfunction()
file(REMOVE_RECURSE ${package}/adapters)
link_into(${package} ${modules})
link_into(${package}/adapters ${adapters})
link_into(${package}/engine ${PROJECT_BINARY_DIR}/ropecheck)
