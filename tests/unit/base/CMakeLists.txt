kmd_unit_tests(base kmd_base)
