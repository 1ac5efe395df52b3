add_library(isa_tests MODULE runner.c inspector.c)
target_link_libraries(isa_tests PRIVATE kmd_shader)
set_target_properties(isa_tests PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

# Each test_<name>.py is the test isa.<name>.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "isa.\\1" name ${module})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${module})
  set_tests_properties(${name} PROPERTIES LABELS isa TIMEOUT 1200 SKIP_RETURN_CODE 77
    ENVIRONMENT "KMD_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()

# Rough seconds, by which ctest starts the longest first.
set_tests_properties(isa.operations PROPERTIES COST 120)
set_tests_properties(isa.programs PROPERTIES COST 30)
