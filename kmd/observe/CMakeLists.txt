kmd_component(observe kmd_base kmd_shader ${CMAKE_DL_LIBS})
