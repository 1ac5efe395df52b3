file(GLOB sources CONFIGURE_DEPENDS isa/*.c ir/*.c translate/*.c wave/*.c memory/*.c image/*.c
  steps/*.c jit/*.c jit/x86/*.c jit/aarch64/*.c exec/*.c)
file(GLOB lane_sources CONFIGURE_DEPENDS steps/lanes/*.c)

add_library(kmd_shader STATIC ${sources})
set_target_properties(kmd_shader PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(kmd_shader PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kmd_shader PUBLIC kmd_base m)
# Only explicit fma may fuse, so that every width gives the same bits.
target_compile_options(kmd_shader PRIVATE -ffp-contract=off)

set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512)

function(kmd_lanes width)
  add_library(kmd_lanes_${width} OBJECT ${lane_sources})
  set_target_properties(kmd_lanes_${width} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(kmd_lanes_${width} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(kmd_lanes_${width} PRIVATE WIDTH=${width})
  # Full debug information for the expanded operations would be most of the library.
  target_compile_options(kmd_lanes_${width} PRIVATE ${flags_${width}} -ffp-contract=off
                         -fno-trapping-math -fno-math-errno -fno-stack-protector -g1)
  if(NOT KMD_SANITIZE)
    target_compile_options(kmd_lanes_${width} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
  endif()
  target_sources(kmd_shader PRIVATE $<TARGET_OBJECTS:kmd_lanes_${width}>)
endfunction()

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kmd_lanes(baseline)
elseif(KMD_ONE_WIDTH)
  file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
  if(features MATCHES avx512vl)
    set(widest avx512)
  elseif(features MATCHES avx2)
    set(widest avx2)
  else()
    set(widest baseline)
  endif()
  kmd_lanes(${widest})
  # It stands in for the other widths, under each name that steps/ gives to BY_WIDTH.
  foreach(name lane_step transfer_step multiply_matrices sum_dot_product find_address_range
               find_address_runs)
    foreach(width baseline avx2 avx512)
      target_compile_definitions(kmd_shader PRIVATE ${name}_${width}=${name}_${widest})
    endforeach()
  endforeach()
else()
  kmd_lanes(baseline)
  kmd_lanes(avx2)
  kmd_lanes(avx512)
endif()
