add_test(NAME accuracy.scores
  COMMAND ${PROJECT_SOURCE_DIR}/tests/clients/run ${CMAKE_CURRENT_SOURCE_DIR}/test_accuracy.py)
set_tests_properties(accuracy.scores PROPERTIES LABELS suites SKIP_RETURN_CODE 77
  ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/clients:${PROJECT_SOURCE_DIR}/tests/suites)
