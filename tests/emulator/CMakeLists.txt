# The emulator, and the GPU executor's own sources compiled for it as C++.
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# At -O3 the unrolled tiles take several times as long to compile, and run no faster.
add_compile_options($<$<CONFIG:Release>:-O2>)

add_library(corbel_emulator STATIC fiber.cpp runtime.cpp scheduler.cpp streams.cpp)
target_include_directories(corbel_emulator PUBLIC include)
target_link_libraries(corbel_emulator PRIVATE Boost::context)
# Kernels unroll by pragma, and view shared memory as several types.
target_compile_options(corbel_emulator PUBLIC -Wno-unknown-pragmas -fno-strict-aliasing)

set(folder ${PROJECT_SOURCE_DIR}/src/numeric/cuda)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
list(REMOVE_ITEM sources ${folder}/driver.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(corbel_gpu_emulated STATIC ${sources} driver.cpp)
target_link_libraries(corbel_gpu_emulated PUBLIC corbel_emulator corbel_symbolic)
target_include_directories(corbel_gpu_emulated PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                      ${PROJECT_SOURCE_DIR}/src)
if(CORBEL_SANITIZE) # A misaligned access is a fault on a GPU.
  target_compile_options(corbel_gpu_emulated PRIVATE -fsanitize=alignment)
endif()
