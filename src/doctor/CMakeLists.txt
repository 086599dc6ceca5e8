# The doctor's code runs for moments, and optimizing it would double the time to compile.
add_compile_options($<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-Og>)

# Only the checks that the library logs are part of it. The rest goes into the command line.
corbel_module(doctor_host host corbel_core)
corbel_ship(doctor_host)
target_link_libraries(corbel_solver PUBLIC corbel_doctor_host)

corbel_module(doctor_checks checks corbel_doctor_host)

# Its GPU is chosen when linking, so that tests can put an emulated one there. Programs also link
# Corbel itself, which the probes use through the public API.
corbel_module(doctor probes corbel_doctor_checks corbel_cpu)
target_sources(corbel_doctor PRIVATE ${PROJECT_SOURCE_DIR}/src/comm/mpi_library.cpp)
target_compile_definitions(corbel_doctor PRIVATE CORBEL_VERSION="${PROJECT_VERSION}")
# This one measures the core, which takes the optimizer.
set_source_files_properties(probes/host.cpp PROPERTIES COMPILE_OPTIONS -O2)

if(CORBEL_CUDA)
  corbel_module(doctor_gpu cuda corbel_doctor corbel_gpu)
  string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(cuda/card.cpp PROPERTIES
                              COMPILE_DEFINITIONS CORBEL_ARCHITECTURES="${architectures}")
else()
  corbel_module(doctor_gpu no_gpu corbel_doctor corbel_gpu)
endif()
