# The GPU's half is chosen when linking, so that tests can put an emulated one in its place.
file(GLOB sources CONFIGURE_DEPENDS *.cpp executor/*.cpp)
add_library(corbel_distributed STATIC ${sources})
target_link_libraries(corbel_distributed PUBLIC corbel_cpu corbel_dense)

if(CORBEL_CUDA)
  add_library(corbel_distributed_gpu STATIC cuda/card.cpp)
else()
  add_library(corbel_distributed_gpu STATIC no_gpu/card.cpp)
endif()
target_link_libraries(corbel_distributed_gpu PUBLIC corbel_distributed corbel_dense_gpu)
corbel_ship(distributed distributed_gpu)
