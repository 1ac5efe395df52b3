# Makes the static library kmd_<name> from the sources under the current directory.
# The remaining arguments are what it links; they also state which layers it may include.
function(kmd_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(kmd_${name} STATIC ${sources})
  set_target_properties(kmd_${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(kmd_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(kmd_${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(base)
add_subdirectory(profile)
add_subdirectory(sysfs)
add_subdirectory(shader)
add_subdirectory(gpu)
add_subdirectory(drm)
add_subdirectory(kfd)
add_subdirectory(preload)
