# The package's compiled module and its generated files. In a wheel, the package's folder is the root of
# an installation, with bin, lib and share in it.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi OPTIONAL_COMPONENTS Development.SABIModule) # One module then serves Python 3.12 and later.
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${stable_abi})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
compile_by_folder(_core)
get_target_property(nanobind_library _core LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(_core PRIVATE lockstep_api lockstep_cpu)
# It exports only its entry, so that no other library in the process can take a part of it for its own.
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(_core lockstep-worker)
nanobind_add_stub(lockstep_python_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/src/stub_patterns.txt DEPENDS _core)

add_executable(lockstep-python-stages generator/stages.cpp)
target_link_libraries(lockstep-python-stages PRIVATE lockstep_stages)
set_target_properties(lockstep-python-stages PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT stages.py COMMAND lockstep-python-stages stages.py DEPENDS lockstep-python-stages)
add_custom_target(lockstep_python_stages ALL DEPENDS stages.py)

install(TARGETS _core LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stages.py ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi
        DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
