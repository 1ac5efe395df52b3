# cmake -DCONFIGS=<directory> -DOUTPUT=<file.c> -P embed.cmake
file(GLOB files RELATIVE ${CONFIGS} ${CONFIGS}/*.json)
list(FILTER files EXCLUDE REGEX "\\.schema\\.json$")
list(TRANSFORM files REPLACE "\\.json$" "" OUTPUT_VARIABLE names)
list(SORT names)

set(source "/* Generated from configs/ by embed.cmake. */\n#include \"kmd/profile/builtin.h\"\n\n")
string(APPEND source "const struct builtin_profile builtin_profiles[] = {\n")
foreach(name IN LISTS names)
  file(READ ${CONFIGS}/${name}.json bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND source "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}    {0, 0},\n};\n")
