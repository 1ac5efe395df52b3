kmd_unit_tests(driver kmd_kfd profile_test_support)
target_link_options(driver_test_support INTERFACE LINKER:--wrap=log_error)
target_link_options(driver_versions_test PRIVATE LINKER:--wrap=has_capability)

# linux/kfd_ioctl.h includes drm/drm.h, which Debian 12 leaves out. libdrm has the same file.
file(CONFIGURE OUTPUT include/drm/drm.h CONTENT "#include <libdrm/drm.h>\n")
target_include_directories(driver_layout_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)

get_directory_property(programs BUILDSYSTEM_TARGETS)
add_custom_target(driver_tests DEPENDS ${programs})

# A guest's kernels may race with each other, and instrumenting their steps takes minutes.
if(KMD_SANITIZE STREQUAL thread)
  file(GLOB lanes ${PROJECT_SOURCE_DIR}/kmd/shader/steps/lanes/*.c)
  set_property(SOURCE ${lanes} TARGET_DIRECTORY kmd_shader APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=all)
endif()
