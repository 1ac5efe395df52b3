if(TARGET kmd_drm)
  kmd_unit_tests(drm_info kmd_drm profile_test_support)
endif()
