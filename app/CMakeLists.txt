
add_compile_options(${LOCKSTEP_QUICK_TO_COMPILE})

add_executable(lockstep-worker worker_main.cpp)
target_link_libraries(lockstep-worker PRIVATE lockstep_cpu)
add_dependencies(lockstep-worker lockstep_modules)
install(TARGETS lockstep-worker DESTINATION bin)
if(LOCKSTEP_WORKER_ONLY)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)

# CLI11 is slow to compile, so both programs' options live in one file.
add_library(lockstep_arguments STATIC arguments.cpp interrupt.cpp)
target_link_libraries(lockstep_arguments PUBLIC lockstep_io PRIVATE CLI11::CLI11)

add_executable(lockstep main.cpp baselines.cpp checks.cpp commands.cpp publish.cpp sweep.cpp terminal.cpp)
target_link_libraries(lockstep PRIVATE lockstep_arguments)
compile_by_folder(lockstep)
add_dependencies(lockstep lockstep-worker)
install(TARGETS lockstep DESTINATION bin)

if(LOCKSTEP_GUI)
  add_executable(lockstep-gui gui_main.cpp)
  target_link_libraries(lockstep-gui PRIVATE lockstep_arguments lockstep_ui)
  add_dependencies(lockstep-gui lockstep-worker)
  install(TARGETS lockstep-gui DESTINATION bin)
endif()
