# A project of its own, as a user's would be: cmake -S examples -B DIR -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(corbel_examples LANGUAGES CXX)

if(CORBEL_GIT_URL) # Or build Corbel along with this project.
  include(FetchContent)
  FetchContent_Declare(corbel GIT_REPOSITORY ${CORBEL_GIT_URL} GIT_TAG ${CORBEL_GIT_TAG})
  FetchContent_MakeAvailable(corbel)
elseif(NOT TARGET corbel::corbel)
  find_package(corbel 0.1 REQUIRED)
endif()

foreach(name smallest schur batch convolution sparse_ranks)
  add_executable(${name}_example ${name}.cpp)
  target_link_libraries(${name}_example PRIVATE corbel::corbel)
endforeach()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(device_memory_example device_memory.cpp)
  target_link_libraries(device_memory_example PRIVATE corbel::corbel CUDA::cudart_static)
endif()
