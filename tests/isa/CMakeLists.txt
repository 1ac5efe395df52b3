add_library(isa_tests MODULE runner.c inspector.c)
target_link_libraries(isa_tests PRIVATE kmd_shader)
set_target_properties(isa_tests PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
