kmd_unit_tests(profile kmd_profile)

# Exports functions named like cJSON's, as a host with a copy of its own does.
set_target_properties(profile_foreign_cjson_test PROPERTIES ENABLE_EXPORTS ON)
