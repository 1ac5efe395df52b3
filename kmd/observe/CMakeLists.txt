kmd_component(observe kmd_base kmd_profile kmd_shader ${CMAKE_DL_LIBS})
# Modelled times must have the same bits on every host.
target_compile_options(kmd_observe PRIVATE -ffp-contract=off)
