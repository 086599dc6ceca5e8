# A client's project, which knows only of cuDSS.
cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES C)

find_package(cudss ${WANTED} REQUIRED)
find_file(header cudss.h PATHS ${cudss_INCLUDE_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(layer libcudss_mtlayer_gomp.so PATHS ${cudss_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
foreach(library cudss cudss_static)
  add_executable(with_${library} ../comparison.c)
  target_link_libraries(with_${library} PRIVATE ${library})
endforeach()
