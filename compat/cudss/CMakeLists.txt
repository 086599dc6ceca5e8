# The drop-in libcudss: one translation, behind two interfaces that each have a prefix.
include(CMakePackageConfigHelpers)
add_compile_options($<$<CONFIG:Release>:-O1>) # Nothing here is a hot loop.
if(CORBEL_SANITIZE) # Callers may pass any number for an enumeration, which is then refused.
  add_compile_options(-fno-sanitize=enum)
endif()

# Both interfaces share what is compiled against the headers of 1.0.
add_library(cudss_headers INTERFACE)
target_include_directories(cudss_headers SYSTEM INTERFACE
                           ${PROJECT_BINARY_DIR}/compat/cudss-1.0/include)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(cudss_translation OBJECT ${sources})
target_include_directories(cudss_translation PUBLIC src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cudss_translation PRIVATE cudss_headers)

if(CORBEL_CUDA)
  set(with_cuda ON)
  add_library(cudss_device OBJECT src/device/cuda.cpp)
  target_link_libraries(cudss_device PUBLIC CUDA::cudart_static)
else()
  set(with_cuda OFF)
  add_library(cudss_device OBJECT src/device/none.cpp)
endif()
target_include_directories(cudss_device PUBLIC src ${PROJECT_SOURCE_DIR}/include)

# The tables that the layers export begin as those of 0.7 do, so they too serve both interfaces.
add_library(cudss_mtlayer_gomp OBJECT layers/openmp.cpp)
target_link_libraries(cudss_mtlayer_gomp PRIVATE cudss_headers PUBLIC OpenMP::OpenMP_CXX)
set(comm_layers "")
if(TARGET corbel_mpi)
  add_library(cudss_mpi_table OBJECT layers/mpi_table.cpp)
  target_link_libraries(cudss_mpi_table PUBLIC cudss_headers cudss_device MPI::MPI_C)
  target_compile_definitions(cudss_mpi_table PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(comm_layers openmpi)
  if(CORBEL_CUDA)
    find_path(CORBEL_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
    find_library(CORBEL_NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
    if(CORBEL_NCCL_INCLUDE_DIR AND CORBEL_NCCL_LIBRARY)
      file(STRINGS ${CORBEL_NCCL_INCLUDE_DIR}/nccl.h nccl_can_split REGEX ncclCommSplit)
    endif()
    if(nccl_can_split) # from 2.18
      list(APPEND comm_layers nccl)
    endif()
  endif()
endif()
foreach(layer ${comm_layers})
  add_library(cudss_commlayer_${layer} OBJECT layers/${layer}.cpp)
  target_link_libraries(cudss_commlayer_${layer} PRIVATE cudss_mpi_table)
endforeach()
if(TARGET cudss_commlayer_nccl)
  target_include_directories(cudss_commlayer_nccl SYSTEM PRIVATE ${CORBEL_NCCL_INCLUDE_DIR})
  target_link_libraries(cudss_commlayer_nccl PUBLIC ${CORBEL_NCCL_LIBRARY})
endif()

# cudss_shared(NAME LIBRARY...) adds libNAME.so to the prefix that cudss_prefix is making.
function(cudss_shared name)
  set(target ${name}_${suffix})
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE ${ARGN})
  # A client that unloads it would otherwise unload OpenMP from under its idle threads.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${major}
                        LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
                        LIBRARY_OUTPUT_DIRECTORY ${prefix}/lib
                        INSTALL_RPATH $ORIGIN/${to_installed_corbel})
  install(TARGETS ${target} DESTINATION ${destination}/lib)
  add_dependencies(cudss_drop_in ${target})
endfunction()

# cudss_prefix(MAJOR MINOR PATCH NODE) makes compat/cudss-MAJOR.MINOR. NODE is the version of its
# symbols, which programs that were linked against NVIDIA's library ask for.
function(cudss_prefix major minor patch node)
  set(suffix ${major}_${minor})
  set(destination compat/cudss-${major}.${minor})
  set(prefix ${PROJECT_BINARY_DIR}/${destination})
  file(RELATIVE_PATH to_installed_corbel ${CMAKE_INSTALL_PREFIX}/${destination}/lib
       ${CMAKE_INSTALL_FULL_LIBDIR})

  foreach(header cudss cudss_data_types cudss_distributed_interface cudss_threading_interface)
    configure_file(include/${header}.h ${prefix}/include/${header}.h COPYONLY)
  endforeach()
  configure_file(include/cudss_version.h.in ${prefix}/include/cudss_version.h @ONLY)
  configure_file(cudss-config.cmake.in ${prefix}/lib/cmake/cudss/cudss-config.cmake @ONLY)
  write_basic_package_version_file(${prefix}/lib/cmake/cudss/cudss-config-version.cmake
                                   VERSION ${major}.${minor}.${patch} COMPATIBILITY AnyNewerVersion)
  install(DIRECTORY ${prefix}/include DESTINATION ${destination})
  install(DIRECTORY ${prefix}/lib/cmake DESTINATION ${destination}/lib)

  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports_${suffix}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "@node@ { global: cudss*; local: *; };\n" @ONLY)

  add_library(cudss_interface_${suffix} OBJECT src/interface/${suffix}.cpp)
  target_include_directories(cudss_interface_${suffix} SYSTEM PUBLIC ${prefix}/include)
  target_link_libraries(cudss_interface_${suffix} PRIVATE cudss_translation)
  set(parts cudss_interface_${suffix} cudss_translation cudss_device corbel ${CMAKE_DL_LIBS})

  cudss_shared(cudss ${parts})
  target_include_directories(cudss_${suffix} SYSTEM INTERFACE ${prefix}/include)
  cudss_shared(cudss_mtlayer_gomp cudss_mtlayer_gomp)
  foreach(layer ${comm_layers})
    set(name cudss_commlayer_${layer})
    cudss_shared(${name} ${name} cudss_mpi_table cudss_device)
    set_target_properties(${name}_${suffix} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endforeach()

  add_library(cudss_static_${suffix} STATIC)
  target_link_libraries(cudss_static_${suffix} PRIVATE ${parts})
  set_target_properties(cudss_static_${suffix} PROPERTIES OUTPUT_NAME cudss_static
                        LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY ${prefix}/lib)
  install(TARGETS cudss_static_${suffix} DESTINATION ${destination}/lib)
  add_dependencies(cudss_drop_in cudss_static_${suffix})
endfunction()

add_custom_target(cudss_drop_in)
cudss_prefix(1 0 0 libcudss.so.1)
cudss_prefix(0 7 1 "")
