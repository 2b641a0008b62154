# Compiling a FastModel is most of this program's cost, and mnist has done that already. So these sources join
# mnist's unit, and the same object is linked again with another entry.
target_sources(mnist PRIVATE main.cpp models.cpp table.cpp figures.cpp)
add_executable(sampling_baselines $<TARGET_OBJECTS:mnist>)
set_target_properties(sampling_baselines PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(sampling_baselines PRIVATE ppde::io ppde::report CLI11::CLI11)
target_link_options(sampling_baselines PRIVATE LINKER:--defsym=main=sampling_baselines_main)
add_dependencies(programs sampling_baselines)
