# Each <name>_test.c is a cmocka program, preload.<name>, that sees the library only as a preload.
file(GLOB programs CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS programs)
  string(REGEX REPLACE ".*/(.*)_test\\.c$" "\\1" name ${source})
  add_executable(preload_${name}_test ${source})
  target_include_directories(preload_${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(preload_${name}_test PRIVATE PkgConfig::CMOCKA Threads::Threads)
  add_dependencies(preload_${name}_test kmd)
  # Through env, so that an emulator is not itself given the library.
  add_test(NAME preload.${name} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} env
    LD_PRELOAD=$<TARGET_FILE:kmd> KMD_PROFILE=mi300x KMD_GPUS=2 ASAN_OPTIONS=verify_asan_link_order=0
    $<TARGET_FILE:preload_${name}_test>)
  set_tests_properties(preload.${name} PROPERTIES LABELS "unit;preload" TIMEOUT ${unit_test_seconds})
endforeach()

add_library(early_library SHARED early_library.c)
set_target_properties(early_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(early_library PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(early_library PRIVATE Threads::Threads)
target_link_libraries(preload_early_test PRIVATE early_library)

add_test(NAME preload.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports
  $<TARGET_FILE:kmd> ${PROJECT_SOURCE_DIR}/kmd/preload/exports.map ${CMAKE_CROSSCOMPILING_EMULATOR})
set_tests_properties(preload.exports PROPERTIES LABELS "unit;preload")
