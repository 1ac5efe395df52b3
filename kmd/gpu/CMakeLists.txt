kmd_component(gpu kmd_base kmd_shader kmd_observe)
