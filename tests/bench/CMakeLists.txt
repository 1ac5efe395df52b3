add_executable(stopwatch stopwatch.c)
target_include_directories(stopwatch PRIVATE ${PROJECT_SOURCE_DIR})

add_test(NAME bench.smoke COMMAND ${PROJECT_SOURCE_DIR}/tools/bench --smoke)
set_tests_properties(bench.smoke PROPERTIES LABELS bench TIMEOUT 600 SKIP_RETURN_CODE 77
  ENVIRONMENT KMD_BUILD_DIR=${PROJECT_BINARY_DIR})
