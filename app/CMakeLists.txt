
add_compile_options(${LOCKSTEP_QUICK_TO_COMPILE})

add_library(lockstep_threads OBJECT threads.cpp)

add_executable(lockstep-worker worker_main.cpp)
target_link_libraries(lockstep-worker PRIVATE lockstep_cpu lockstep_threads)
add_dependencies(lockstep-worker lockstep_modules)
install(TARGETS lockstep-worker DESTINATION bin)
if(LOCKSTEP_WORKER_ONLY)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)

# CLI11 is slow to compile, so all programs' options are compiled as one.
add_library(lockstep_arguments STATIC arguments.cpp interrupt.cpp manual.cpp)
target_link_libraries(lockstep_arguments PUBLIC lockstep_io PRIVATE CLI11::CLI11)
compile_by_folder(lockstep_arguments)

add_library(lockstep_commands STATIC baselines.cpp checks.cpp commands.cpp publish.cpp run.cpp sweep.cpp terminal.cpp)
target_link_libraries(lockstep_commands PUBLIC lockstep_arguments)
compile_by_folder(lockstep_commands)
add_dependencies(lockstep_commands lockstep-worker)

add_executable(lockstep main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_commands lockstep_threads)
add_custom_command(TARGET lockstep POST_BUILD COMMAND lockstep --manual > lockstep.1 BYPRODUCTS lockstep.1)
install(TARGETS lockstep DESTINATION bin)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lockstep.1 DESTINATION share/man/man1)

if(LOCKSTEP_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(MPI_FOUND)
  add_executable(lockstep-mpi mpi_main.cpp)
  target_link_libraries(lockstep-mpi PRIVATE lockstep_commands lockstep_threads MPI::MPI_CXX)
  set_target_properties(lockstep-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lockstep-mpi DESTINATION bin)
endif()

if(LOCKSTEP_GUI)
  add_executable(lockstep-gui gui_main.cpp)
  target_link_libraries(lockstep-gui PRIVATE lockstep_arguments lockstep_threads lockstep_ui)
  add_dependencies(lockstep-gui lockstep-worker)
  install(TARGETS lockstep-gui DESTINATION bin)
  install(FILES lockstep.desktop DESTINATION share/applications)
  install(FILES lockstep.svg DESTINATION share/icons/hicolor/scalable/apps)
endif()
