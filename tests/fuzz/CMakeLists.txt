if(NOT (PPDE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang))
  return()
endif()

# One program holds every target, so that the headers are compiled once.
ppde_program(ppde_fuzz SOURCES main.cpp images.cpp image_seeds.cpp archive.cpp LINK ppde::io Catch2::Catch2)
target_include_directories(ppde_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(ppde_fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(ppde_fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(ppde_fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=mmap,--wrap=munmap)
