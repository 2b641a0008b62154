# What ./run build leaves in build/bin.
add_custom_target(programs)

ppde_program(pen_digits SOURCES pen_digits.cpp LINK ppde::io CLI11::CLI11)
ppde_program(mnist SOURCES mnist.cpp LINK ppde::io ppde::report CLI11::CLI11)
ppde_program(toy_gmm SOURCES toy_gmm.cpp LINK ppde::report CLI11::CLI11)
ppde_program(blur SOURCES blur.cpp LINK ppde::io CLI11::CLI11)
add_dependencies(programs pen_digits mnist toy_gmm blur)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${folders})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
