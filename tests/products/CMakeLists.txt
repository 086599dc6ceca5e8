# The GPU's back end, compiled as C++ for the emulator.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/products/cuda/*.c[pu]*
                                    ${PROJECT_SOURCE_DIR}/src/products/hopper/*.cu)
list(FILTER sources EXCLUDE REGEX "\\.cuh$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(corbel_products_gpu_emulated STATIC ${sources} emulated_hopper.cpp)
target_include_directories(corbel_products_gpu_emulated PRIVATE include)
target_link_libraries(corbel_products_gpu_emulated PUBLIC corbel_gpu_emulated)
target_compile_options(corbel_products_gpu_emulated PRIVATE $<$<CONFIG:Release>:-O1>)
if(CORBEL_SANITIZE) # A misaligned access is a fault on a GPU.
  target_compile_options(corbel_products_gpu_emulated PRIVATE -fsanitize=alignment)
endif()

# The same cases run on the CPU and the emulator, and on shares of a real card.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp)
add_library(products_cases OBJECT ${cases} matmul_problem.cpp places.cpp)
target_link_libraries(products_cases PUBLIC corbel_products corbel_test_support)
set_source_files_properties(matmul_problem.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(products_test arguments_test.cpp on_emulator.cpp)
target_include_directories(products_test PRIVATE include)
target_link_libraries(products_test PRIVATE products_cases corbel_products corbel_products_gpu_emulated
                                            GTest::gtest_main)
add_test(NAME products COMMAND products_test)

if(CORBEL_CUDA)
  add_executable(products_gpu_test on_gpu.cpp ../numeric/cuda/main.cpp)
  target_link_libraries(products_gpu_test PRIVATE products_cases corbel_products
                                                  corbel_products_gpu corbel_solver corbel_gpu)
  add_test(NAME products_gpu COMMAND products_gpu_test)
  set_tests_properties(products_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

add_executable(products_c_test c_api_test.c)
target_link_libraries(products_c_test PRIVATE corbel::corbel)
add_test(NAME products_c COMMAND products_c_test)
