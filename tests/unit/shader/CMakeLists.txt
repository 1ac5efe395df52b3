find_package(zydis REQUIRED CONFIG)

kmd_unit_tests(shader kmd_shader)
target_link_libraries(shader_x86_encoding_test PRIVATE Zydis::Zydis)
target_link_options(shader_dispatch_test PRIVATE LINKER:--wrap=translate_block,--wrap=mprotect)
