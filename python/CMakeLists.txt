# The package needs no Python to build. It is assembled in build/python/.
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
