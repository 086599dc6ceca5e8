# The GPU's half is chosen when linking, so that tests can put an emulated one in its place.
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp *.cu)
set(gpu_sources ${sources})
list(FILTER sources EXCLUDE REGEX "(^|/)(cuda|no_gpu)/")
add_library(corbel_dense STATIC ${sources})
target_link_libraries(corbel_dense PUBLIC corbel_comm LAPACK::LAPACK)

if(CORBEL_CUDA)
  list(FILTER gpu_sources INCLUDE REGEX "(^|/)cuda/")
else()
  list(FILTER gpu_sources INCLUDE REGEX "(^|/)no_gpu/")
endif()
add_library(corbel_dense_gpu STATIC ${gpu_sources})
target_link_libraries(corbel_dense_gpu PUBLIC corbel_dense corbel_comm_gpu corbel_gpu)
set_source_files_properties(cuda/vendor.cpp PROPERTIES COMPILE_DEFINITIONS
                            CORBEL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
corbel_ship(dense dense_gpu)
