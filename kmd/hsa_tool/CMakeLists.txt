# Loaded only for checking and shuffling, from libkmd's own directory.
add_library(kmd_hsa_tool SHARED tool.c quarantine.c)
set_target_properties(kmd_hsa_tool PROPERTIES OUTPUT_NAME kmd-hsa-tool C_VISIBILITY_PRESET hidden)
target_include_directories(kmd_hsa_tool PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kmd_hsa_tool PRIVATE Threads::Threads)
target_link_options(kmd_hsa_tool PRIVATE LINKER:-z,nodelete)
