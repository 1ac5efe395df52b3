file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kmd SHARED ${sources})
add_library(kmd::kmd ALIAS kmd)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kmd PROPERTIES C_VISIBILITY_PRESET hidden LINK_DEPENDS ${version_script})

# These macros rename the functions that are defined here, and callers do pass null pointers.
target_compile_options(kmd PRIVATE -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS
                                   -fno-delete-null-pointer-checks)
# These two must end in a jump, in every kind of build.
set_source_files_properties(wrappers/dlopen.c wrappers/syscall.c PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
target_link_libraries(kmd PRIVATE kmd_sysfs kmd_kfd kmd_drm kmd_gpu ${CMAKE_DL_LIBS})
add_dependencies(kmd kmd_hsa_tool)
target_link_options(kmd PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete)
if(NOT KMD_SANITIZE)
  target_link_options(kmd PRIVATE LINKER:-z,defs)
endif()
