add_library(ropecheck_report STATIC identity.cpp json.cpp junit.cpp model.cpp text.cpp wording.cpp)
target_link_libraries(ropecheck_report
  PUBLIC ropecheck_core nlohmann_json::nlohmann_json PRIVATE pugixml::pugixml Boost::headers)
target_compile_definitions(ropecheck_report PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
optimise_lightly(ropecheck_report)
