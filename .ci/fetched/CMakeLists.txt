# A project that takes the core alone, from the git repository at PPDE_URL. See .ci/downstream.
cmake_minimum_required(VERSION 3.25)
project(app CXX)

include(FetchContent)
FetchContent_Declare(ppde GIT_REPOSITORY ${PPDE_URL} GIT_TAG ${PPDE_COMMIT})
FetchContent_MakeAvailable(ppde)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE ppde::ppde)
