include("${CMAKE_CURRENT_LIST_DIR}/kmd-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kmd-functions.cmake")
