# A project that takes the core alone, from the git repository at PPDE_URL. See .ci/downstream.
cmake_minimum_required(VERSION 3.25)
project(app CXX)

# The core must ask for none of these.
foreach(package ZLIB PNG JPEG TIFF MPI CLI11 Catch2 benchmark)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

include(FetchContent)
FetchContent_Declare(ppde GIT_REPOSITORY ${PPDE_URL} GIT_TAG ${PPDE_COMMIT})
FetchContent_MakeAvailable(ppde)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE ppde::ppde)
