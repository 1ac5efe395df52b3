# Only cJSON's header is needed to build: json.c loads the library when it is first wanted.
find_path(CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)

kmd_component(profile kmd_base ${CMAKE_DL_LIBS})
target_include_directories(kmd_profile SYSTEM PUBLIC ${CJSON_INCLUDE_DIR})

file(GLOB configs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
add_custom_command(
  OUTPUT builtin_profiles.c
  COMMAND ${CMAKE_COMMAND} -DCONFIGS=${PROJECT_SOURCE_DIR}/configs -DOUTPUT=builtin_profiles.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${configs}
  VERBATIM)
target_sources(kmd_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_profiles.c)
