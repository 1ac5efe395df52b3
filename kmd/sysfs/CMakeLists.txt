kmd_component(sysfs kmd_profile)
