# The communicator. Its GPU is chosen when linking, so that tests can put an emulated one there.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(corbel_comm STATIC ${sources})
target_link_libraries(corbel_comm PUBLIC corbel_core Threads::Threads)

if(CORBEL_CUDA)
  add_library(corbel_comm_gpu STATIC gpu/cuda.cpp)
  target_link_libraries(corbel_comm_gpu PUBLIC corbel_core CUDA::cudart_static)
else()
  add_library(corbel_comm_gpu STATIC gpu/none.cpp)
  target_link_libraries(corbel_comm_gpu PUBLIC corbel_core)
endif()
corbel_ship(comm comm_gpu)

# libcorbel_mpi, which libcorbel loads on demand. Its source is installed for other MPIs.
include(GNUInstallDirs)
install(FILES mpi/corbel_mpi.c mpi/corbel_mpi.h DESTINATION ${CMAKE_INSTALL_DATADIR}/corbel/mpi)
if(CORBEL_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  set_target_properties(MPI::MPI_C PROPERTIES IMPORTED_GLOBAL ON)
  add_library(corbel_mpi MODULE mpi/corbel_mpi.c)
  target_link_libraries(corbel_mpi PRIVATE MPI::MPI_C)
  set_target_properties(corbel_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS corbel_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  add_dependencies(corbel_comm corbel_mpi)
else()
  message(STATUS "Corbel: building without libcorbel_mpi, since MPI is off or was not found")
endif()

# corbel_mpi_test(NAME RANKS COMMAND...) adds a test that runs under the launcher.
function(corbel_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  corbel_mpi_settings(${name})
endfunction()

# A test's ranks may outnumber the cores, so they must not spin. Open MPI's settings mean nothing
# to other MPIs.
function(corbel_mpi_settings name)
  set_property(TEST ${name} PROPERTY ENVIRONMENT
               CORBEL_MPI_LIBRARY=$<TARGET_FILE:corbel_mpi> OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
               OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
               OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
               PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1
               OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
               LSAN_OPTIONS=detect_leaks=0) # MPI frees little of what it allocates
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()
