# Only the suites that the rocm7 root has from the start: a test installs nothing.
foreach(suite miopen_gtest MIOpenDriver)
  add_test(NAME suites.${suite} COMMAND ${PROJECT_SOURCE_DIR}/tools/suites --quick --suite ${suite})
  set_tests_properties(suites.${suite} PROPERTIES LABELS suites TIMEOUT 1200 SKIP_RETURN_CODE 77 COST 20
    ENVIRONMENT KMD_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
