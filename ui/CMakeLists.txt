find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets GLOBAL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
add_library(lockstep_ui STATIC ${sources})
set_target_properties(lockstep_ui PROPERTIES AUTOMOC ON)
target_link_libraries(lockstep_ui PUBLIC lockstep_api Qt6::Widgets)
target_compile_definitions(lockstep_ui PUBLIC QT_NO_KEYWORDS)
compile_by_folder(lockstep_ui)
