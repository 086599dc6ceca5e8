# The C API, over whichever modules this build has.
get_property(modules GLOBAL PROPERTY CORBEL_SHIPPED_MODULES)
# The GPU executor is left to whoever links, as it is by the solver.
list(REMOVE_ITEM modules gpu)
list(TRANSFORM modules PREPEND corbel_)
corbel_module(c_api . ${modules})
corbel_ship(c_api)

math(EXPR version
     "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
set_source_files_properties(common.cpp PROPERTIES COMPILE_DEFINITIONS CORBEL_PROJECT_VERSION=${version})
# Nothing here is a hot loop.
set_source_files_properties(options.cpp results.cpp sparse.cpp batch.cpp distributed.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
