# The same tests run on each back end that harness.hpp names.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_library(corbel_dense_tests OBJECT ${sources} harness.cpp late_backend.cpp reference.cpp)
target_link_libraries(corbel_dense_tests PUBLIC corbel_dense corbel_test_support)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# The GPU back end's own sources on the emulator, with the host's LAPACK for NVIDIA's libraries.
set(folder ${PROJECT_SOURCE_DIR}/src/dense)
file(GLOB_RECURSE emulated CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
list(FILTER emulated INCLUDE REGEX "/src/dense/(.*/)?cuda/")
list(REMOVE_ITEM emulated ${folder}/cuda/vendor.cpp)
set_source_files_properties(${emulated} PROPERTIES LANGUAGE CXX)
add_library(corbel_dense_gpu_emulated STATIC ${emulated} emulated_vendor.cpp)
target_link_libraries(corbel_dense_gpu_emulated PUBLIC corbel_dense corbel_comm_gpu_emulated
                                                       corbel_gpu_emulated)

add_executable(dense_test main.cpp)
target_link_libraries(dense_test PRIVATE corbel_dense_tests corbel_dense corbel_dense_gpu)
add_executable(dense_emulated_test main.cpp)
target_link_libraries(dense_emulated_test PRIVATE corbel_dense_tests corbel_dense
                                                  corbel_dense_gpu_emulated)

add_test(NAME dense COMMAND dense_test cpu)
add_test(NAME dense_late COMMAND dense_test late)
add_test(NAME dense_emulated COMMAND dense_emulated_test emulator)
set_tests_properties(dense dense_late dense_emulated PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
if(CORBEL_CUDA)
  add_test(NAME dense_gpu COMMAND dense_test gpu)
  set_tests_properties(dense_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()
if(TARGET corbel_mpi)
  corbel_mpi_test(dense_mpi 4 $<TARGET_FILE:dense_test> mpi)
  if(CORBEL_CUDA)
    corbel_mpi_test(dense_mpi_gpu 4 $<TARGET_FILE:dense_test> gpu mpi)
    set_tests_properties(dense_mpi_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()
endif()
