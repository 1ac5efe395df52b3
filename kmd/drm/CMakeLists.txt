kmd_component(drm kmd_gpu kmd_profile)
target_include_directories(kmd_drm SYSTEM PUBLIC ${LIBDRM_INCLUDE_DIRS})
