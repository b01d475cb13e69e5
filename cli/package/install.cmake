# What the wheel, the .deb and `cmake --install` all hold.
include(CMakePackageConfigHelpers)
get_property(libraries GLOBAL PROPERTY user_libraries)
get_property(programs GLOBAL PROPERTY modules)
# The one needs the environment that it was built in, and the other is an example.
list(REMOVE_ITEM programs ropecheck_ggml ropecheck_ggml_fused ropecheck_fast_math)
if(programs)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/..)
endif()
if(TARGET ropecheck-fuzz)
  list(APPEND programs ropecheck-fuzz)
endif()
add_custom_target(installed_parts)
add_dependencies(installed_parts ropecheck ${programs} ${libraries})

set_target_properties(ropecheck PROPERTIES EXPORT_NAME command)
install(TARGETS ropecheck EXPORT ropecheck RUNTIME_DEPENDENCY_SET needed DESTINATION ${engine_folder})
if(programs)
  install(TARGETS ${programs} DESTINATION ${engine_folder})
endif()
install(TARGETS ropecheck_header ${libraries} EXPORT ropecheck)
install(FILES impl/ropecheck.h impl/ropecheck_kernels.h TYPE INCLUDE)
install(FILES cli/package/NOTICES.txt report/page-notice.txt TYPE DOC)
install(DIRECTORY impl/adapters DESTINATION ${python_folder} FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(TARGETS ropecheck_native DESTINATION ${python_folder}/engine)

install(EXPORT ropecheck NAMESPACE ropecheck:: FILE ropecheckTargets.cmake DESTINATION ${cmake_folder})
set(version_file ${PROJECT_BINARY_DIR}/package/ropecheckConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES cli/package/ropecheckConfig.cmake ${version_file} DESTINATION ${cmake_folder})

if(SKBUILD)
  # A wheel carries the shared libraries that a machine without the build's packages would lack.
  set_target_properties(ropecheck ropecheck_native ${programs} ${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${engine_folder}
    PRE_INCLUDE_REGEXES fmt hwy jsoncpp pugixml tomlplusplus libzip PRE_EXCLUDE_REGEXES .)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/system.cmake)
endif()
