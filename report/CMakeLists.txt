add_layer(report FOLDERS . LINK PUBLIC ropecheck_results PRIVATE pugixml::pugixml Boost::headers)
target_compile_definitions(ropecheck_report PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
optimise_lightly(ropecheck_report)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3")
embed(ropecheck_report kChartLibrary ${CHART_JS} kPageNotice page-notice.txt
  kPageScript page.js kPageStyle page.css)
