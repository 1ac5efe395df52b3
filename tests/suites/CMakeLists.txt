foreach(suite miopen_gtest MIOpenDriver rocRAND rocBLAS)
  add_test(NAME suites.${suite} COMMAND ${PROJECT_SOURCE_DIR}/tools/suites --quick --suite ${suite})
  set_tests_properties(suites.${suite} PROPERTIES LABELS suites TIMEOUT 1200 SKIP_RETURN_CODE 77
    ENVIRONMENT KMD_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
