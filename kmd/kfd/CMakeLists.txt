kmd_component(kfd kmd_drm kmd_gpu)
