# The GPU's back end is a library of its own, so that tests can put an emulated one in its place.
corbel_module(products cpu corbel_cpu)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(corbel_products PRIVATE ${sources})
corbel_module(products_gpu no_gpu corbel_core)
corbel_ship(products products_gpu)
