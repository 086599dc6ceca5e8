# It borrows the objects of the command line's text report.
add_executable(doctor_test checks_test.cpp
               "$<FILTER:$<TARGET_OBJECTS:corbel_cli>,INCLUDE,/(text_diagnosis|wording).cpp>")
target_include_directories(doctor_test PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(doctor_test PRIVATE corbel_doctor_checks GTest::gtest_main)
add_test(NAME doctor COMMAND doctor_test)

# corbel_stand_in(NAME FILE) makes the library FILE, in the folder of stand-ins, of NAME.c.
set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)
add_custom_target(doctor_stand_ins)
function(corbel_stand_in name file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME file)
  add_library(stand_in_${name} MODULE stand_ins/${name}.c)
  target_compile_definitions(stand_in_${name} PRIVATE _POSIX_C_SOURCE=200809L)
  set_target_properties(stand_in_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                                                    LIBRARY_OUTPUT_DIRECTORY ${stand_ins}/${folder})
  add_dependencies(doctor_stand_ins stand_in_${name})
endfunction()

corbel_stand_in(blas libblas.so)
corbel_stand_in(driver old_driver/libcuda.so.1)
corbel_stand_in(nvml gpu/libnvidia-ml.so.1)
if(CORBEL_CUDA AND TARGET CUDA::cublasLt)
  corbel_stand_in(cublaslt gpu/libcublasLt.so.12)
  target_include_directories(stand_in_cublaslt SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
set(environment CORBEL_PROGRAM=$<TARGET_FILE:corbel_cli> STAND_INS=${stand_ins}
                EMULATED_DOCTOR=$<TARGET_FILE:doctor_on_emulator>)
if(TARGET corbel_mpi AND EXISTS "${MPI_C_HEADER_DIR}/mpi-ext.h") # Open MPI, whose mpirun the tests use
  corbel_stand_in(mpi libmpi_faulty.so)
  target_include_directories(stand_in_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(stand_in_mpi PRIVATE MPI::MPI_C)
  list(APPEND environment MPIEXEC=${MPIEXEC_EXECUTABLE}
                          CORBEL_MPI_LIBRARY=$<TARGET_FILE:corbel_mpi>)
endif()

# The probes' own sources, on the emulator.
set(folder ${PROJECT_SOURCE_DIR}/src/doctor/cuda)
file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(corbel_doctor_gpu_emulated STATIC ${sources})
target_compile_definitions(corbel_doctor_gpu_emulated PRIVATE CORBEL_ARCHITECTURES="90-real")
target_link_libraries(corbel_doctor_gpu_emulated PUBLIC corbel_doctor corbel_gpu_emulated
                                                        corbel_products corbel_products_gpu_emulated)

add_executable(doctor_on_emulator on_emulator.cpp)
target_include_directories(doctor_on_emulator PRIVATE ..)
target_link_libraries(doctor_on_emulator PRIVATE corbel_doctor corbel_doctor_gpu_emulated corbel_comm
                                                 corbel_comm_gpu_emulated)
add_dependencies(doctor_on_emulator doctor_stand_ins)

add_library(corbel_doctor_card_tests OBJECT card_test.cpp)
target_include_directories(corbel_doctor_card_tests PRIVATE ..)
target_link_libraries(corbel_doctor_card_tests PUBLIC corbel_doctor_checks GTest::gtest)
add_executable(doctor_emulated_test)
target_link_libraries(doctor_emulated_test PRIVATE corbel_doctor_card_tests
                                                   corbel_doctor_gpu_emulated)
add_dependencies(doctor_emulated_test doctor_stand_ins)
add_test(NAME doctor_emulated COMMAND doctor_emulated_test)
set_tests_properties(doctor_emulated PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${stand_ins}/gpu)
if(CORBEL_CUDA)
  add_executable(doctor_gpu_test)
  target_link_libraries(doctor_gpu_test PRIVATE corbel_doctor_card_tests corbel_doctor_gpu corbel)
  add_test(NAME doctor_gpu COMMAND doctor_gpu_test --full)
  set_tests_properties(doctor_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME doctor_faults COMMAND Python3::Interpreter -B
                                      ${CMAKE_CURRENT_SOURCE_DIR}/doctor_test.py)
  set_tests_properties(doctor_faults PROPERTIES ENVIRONMENT "${environment}")
endif()
