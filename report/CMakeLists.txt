file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ropecheck_report STATIC ${sources})
target_link_libraries(ropecheck_report
  PUBLIC ropecheck_core nlohmann_json::nlohmann_json PRIVATE pugixml::pugixml Boost::headers)
target_compile_definitions(ropecheck_report PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
optimise_lightly(ropecheck_report)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3")
embed(ropecheck_report kChartLibrary ${CHART_JS} kPageScript page.js kPageStyle page.css)
