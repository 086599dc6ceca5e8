# Finds the CUDA toolkit and chooses the architectures. Without a toolkit, turns CORBEL_CUDA off.
if(NOT CORBEL_CUDA)
  message(STATUS "Corbel: building for the CPU alone, since CORBEL_CUDA is off")
  return()
endif()

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Corbel: building for the CPU alone, since no CUDA toolkit 12 or later was found. "
                 "If there is one, put its nvcc on PATH or set CUDAToolkit_ROOT.")
  set(CORBEL_CUDA OFF)
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES 90-real CACHE STRING "The GPUs to compile for")
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These releases do not know that nvcc speaks C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
message(STATUS "Corbel: building with CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
