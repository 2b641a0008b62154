ppde_program(ppde_command
  SOURCES
    main.cpp
    backends.cpp
    train.cpp
    evaluate.cpp
    posterior.cpp
    samples.cpp
    inspect.cpp
    flow.cpp
  LINK ppde::io ppde::report CLI11::CLI11)
set_target_properties(ppde_command PROPERTIES OUTPUT_NAME ppde)
add_dependencies(programs ppde_command)

if(PPDE_CUDA)
  ppde_cuda_library(ppde_command_cuda cuda.cu)
  target_link_libraries(ppde_command PRIVATE ppde_command_cuda)
else()
  target_sources(ppde_command PRIVATE no_cuda.cpp)
  # Kept apart, so that switching PPDE_CUDA compiles nothing else again.
  set_source_files_properties(no_cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
