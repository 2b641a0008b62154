# Settings for this project's own programs. Nothing here reaches a downstream build.
set(PPDE_ARCH "native" CACHE STRING "The -march of our programs; empty for the compiler's default")
option(PPDE_WERROR "Treat warnings as errors" OFF)
set(PPDE_SANITIZE "" CACHE STRING "The -fsanitize of our programs, such as address,undefined or thread")

find_package(CLI11 REQUIRED)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

function(ppde_program target)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${target} ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE ppde::ppde ${ARG_LINK})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
    $<$<BOOL:${PPDE_WERROR}>:-Werror> $<$<BOOL:${PPDE_ARCH}>:-march=${PPDE_ARCH}>)
  if(PPDE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${PPDE_SANITIZE} -fno-sanitize-recover=all -g1)
    target_link_options(${target} PRIVATE -fsanitize=${PPDE_SANITIZE})
  endif()
  if(PPDE_SANITIZE STREQUAL thread)
    # That part of Clang's runtime only defines operator new, which a test replaces to count allocations.
    target_link_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-link-c++-runtime>)
  endif()
  # With AVX-512, GCC reports this inside Eigen's kernels, though they are system headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  # Eigen only solves tiny systems here, and these kernels take minutes to compile.
  target_compile_definitions(${target} PRIVATE EIGEN_USE_AVX512_TRSM_KERNELS=0 EIGEN_USE_AVX512_GEMM_KERNELS=0)
  # One translation unit per program: parsing Eigen and xtensor again would dominate the build.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()
