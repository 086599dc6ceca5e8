# The libraries that Corbel links.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
# Corbel calls BLAS from its own OpenMP threads. Debian's default OpenBLAS has a rival thread pool.
list(APPEND CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
find_package(LAPACK REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

find_path(CORBEL_AMD_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(CORBEL_AMD_LIBRARY amd REQUIRED)
add_library(corbel_amd INTERFACE IMPORTED)
target_include_directories(corbel_amd INTERFACE ${CORBEL_AMD_INCLUDE_DIR})
target_link_libraries(corbel_amd INTERFACE ${CORBEL_AMD_LIBRARY})
