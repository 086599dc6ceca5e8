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
if(TARGET corbel_mpi)
  add_library(cudss_commlayer_openmpi OBJECT layers/mpi.cpp)
  target_link_libraries(cudss_commlayer_openmpi PRIVATE cudss_headers cudss_device PUBLIC MPI::MPI_C)
  target_compile_definitions(cudss_commlayer_openmpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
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
  if(TARGET cudss_commlayer_openmpi)
    cudss_shared(cudss_commlayer_openmpi cudss_commlayer_openmpi cudss_device)
    set_target_properties(cudss_commlayer_openmpi_${suffix} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()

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
