kmd_unit_tests(shader kmd_shader)
target_link_options(shader_dispatch_test PRIVATE LINKER:--wrap=translate_block,--wrap=mprotect)
target_link_options(shader_ordering_test PRIVATE LINKER:--wrap=lower_to_steps,--wrap=write_program)

# The rest builds without Zydis 4. Its test is then left out, or fails in a native build in CI.
find_package(zydis 4 QUIET CONFIG)
if(zydis_FOUND)
  target_link_libraries(shader_x86_encoding_test PRIVATE Zydis::Zydis)
else()
  set_target_properties(shader_x86_encoding_test PROPERTIES EXCLUDE_FROM_ALL ON)
  if(CMAKE_CROSSCOMPILING OR NOT "$ENV{CI}" STREQUAL "true")
    set_tests_properties(unit.shader.x86_encoding PROPERTIES DISABLED ON)
  endif()
endif()

# Under ASan it is by far the longest, so ctest is to start it first.
set_tests_properties(unit.shader.dispatch PROPERTIES COST 10)
