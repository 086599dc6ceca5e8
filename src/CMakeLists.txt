# One static library a folder. Each depends only on those above it.
corbel_module(core core OpenMP::OpenMP_CXX fmt::fmt ${CMAKE_DL_LIBS})
corbel_module(io io corbel_core LibArchive::LibArchive ZLIB::ZLIB)
corbel_module(models models corbel_core)
corbel_module(ordering ordering corbel_core corbel_amd)
corbel_module(symbolic symbolic corbel_ordering)
corbel_module(cpu numeric/cpu corbel_symbolic LAPACK::LAPACK)
if(CORBEL_CUDA)
  corbel_module(gpu numeric/cuda corbel_symbolic CUDA::cudart_static)
  set_source_files_properties(core/trace.cpp PROPERTIES COMPILE_DEFINITIONS CORBEL_NVTX
                                                        INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")
else()
  corbel_module(gpu numeric/no_gpu corbel_symbolic)
endif()
# The GPU executor is chosen when linking, so that tests can put an emulated one in its place.
corbel_module(solver solver corbel_cpu)
corbel_ship(core io models ordering symbolic cpu gpu solver)

add_subdirectory(batch)
add_subdirectory(products)
add_subdirectory(comm)
add_subdirectory(dense)
add_subdirectory(numeric/distributed)
add_subdirectory(distributed)
add_subdirectory(doctor)
add_subdirectory(c_api)

# These export their classes' members by patterns, which the lambdas inside them would match too.
set_target_properties(corbel_solver corbel_batch corbel_products PROPERTIES
                      VISIBILITY_INLINES_HIDDEN ON)
