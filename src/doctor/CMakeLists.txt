# The doctor's code runs for moments, and optimizing it would double the time to compile.
add_compile_options($<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-Og>)

# Only the checks that the library logs are part of it. The rest goes into the command line.
corbel_module(doctor_host host corbel_core)
corbel_ship(doctor_host)
target_link_libraries(corbel_solver PUBLIC corbel_doctor_host)
