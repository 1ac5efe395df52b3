add_executable(isa_runner runner.c)
target_link_libraries(isa_runner PRIVATE kmd_shader)

add_library(isa_inspector MODULE inspector.c)
target_link_libraries(isa_inspector PRIVATE kmd_shader)
set_target_properties(isa_inspector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
