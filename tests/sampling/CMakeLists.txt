# These join test_flow's unit, which has compiled most of what they use. They carry the tag [sampling].
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(test_flow PRIVATE ${sources})
