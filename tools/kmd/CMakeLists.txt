file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(kmd_command ${sources})
add_executable(kmd::command ALIAS kmd_command)
# The expression keeps multi-config generators from adding a level: the library must be in ../lib.
set_target_properties(kmd_command PROPERTIES OUTPUT_NAME kmd EXPORT_NAME command
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>
  KMD_BUILT_PATH ${PROJECT_BINARY_DIR}/bin/kmd)
set_target_properties(kmd kmd_hsa_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
target_compile_definitions(kmd_command PRIVATE KMD_VERSION="${PROJECT_VERSION}")
target_link_libraries(kmd_command PRIVATE kmd_sysfs kmd_observe ${CMAKE_DL_LIBS})
add_dependencies(kmd_command kmd)
