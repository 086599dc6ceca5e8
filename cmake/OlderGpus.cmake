# The target older_gpus shows that the kernels compile for the cards that take other paths through
# them than sm_90 does. Nothing runs its code, so it is not optimized.
if(NOT CORBEL_CUDA)
  add_custom_target(older_gpus)
  return()
endif()
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cu)
list(FILTER kernels EXCLUDE REGEX "/src/products/hopper/")
add_library(older_gpus OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(older_gpus PRIVATE corbel_gpu)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(older_gpus PRIVATE --Ofast-compile=max)
endif()
set_target_properties(older_gpus PROPERTIES CUDA_ARCHITECTURES "75-real;80-real"
                                            OPTIMIZE_DEPENDENCIES ON)
