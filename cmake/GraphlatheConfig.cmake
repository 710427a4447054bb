# What `find_package(Graphlathe)` reads. It defines the library `Graphlathe::core`.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/GraphlatheTargets.cmake)
