kmd_unit_tests(shader kmd_shader)
