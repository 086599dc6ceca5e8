corbel_module(products cpu corbel_solver)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(corbel_products PRIVATE ${sources})

# The GPU's back end is a library of its own, so that tests can put an emulated one in its place.
# Whoever links it links corbel_gpu after it.
if(NOT CORBEL_CUDA)
  corbel_module(products_gpu no_gpu corbel_core)
  corbel_ship(products products_gpu)
  return()
endif()
corbel_module(products_gpu cuda corbel_core)
# wgmma exists on sm_90a alone, and its kernel is launched on no other card.
corbel_module(products_hopper hopper corbel_core)
set_target_properties(corbel_products_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_link_libraries(corbel_products_hopper PRIVATE CUDA::cudart_static)
target_link_libraries(corbel_products_gpu PRIVATE corbel_products_hopper CUDA::cudart_static)
corbel_ship(products products_gpu products_hopper)
