# The native command and the Catch2 tests.
find_package(Threads REQUIRED)
target_link_libraries(libraries INTERFACE Threads::Threads)

# Each Highway target is another copy of every tuned kernel. On x86, SSE2, AVX2 and AVX-512 are the ones that pay.
# On Arm it is NEON: SVE has vectors of no fixed size, which cannot make up a tile.
target_compile_definitions(libraries INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE)")

if(LINUX)
  add_link_options(-fuse-ld=lld LINKER:--gc-sections,--as-needed)
endif()

if(LATHE_SANITIZE)
  include(cmake/sanitize.cmake)
endif()

add_executable(graphlathe core/cli/main.cpp)
target_link_libraries(graphlathe PRIVATE core)
if(LINUX AND NOT LATHE_SANITIZE)
  # The C++ runtime's debug information is four times the size of the command.
  target_link_options(graphlathe PRIVATE -static-libstdc++ -static-libgcc LINKER:--strip-debug)
endif()

add_executable(bench_infer EXCLUDE_FROM_ALL tests/bench/infer.cpp)
target_link_libraries(bench_infer PRIVATE core)

find_package(Catch2 3 REQUIRED)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/core/*.cpp)
set(generator_sources ${test_sources})
list(FILTER generator_sources INCLUDE REGEX "/tests/core/fuzz/")
list(FILTER generator_sources EXCLUDE REGEX "_test\\.cpp$")
list(REMOVE_ITEM test_sources ${generator_sources})

add_library(graph_generator OBJECT ${generator_sources})
add_executable(core_tests ${test_sources})
add_executable(write_random_graphs tests/fuzz/write_random_graphs.cpp)
foreach(target graph_generator core_tests write_random_graphs)
  target_include_directories(${target} PRIVATE tests/core)
  target_link_libraries(${target} PRIVATE core)
endforeach()
target_link_libraries(core_tests PRIVATE graph_generator Catch2::Catch2WithMain)
target_link_libraries(write_random_graphs PRIVATE graph_generator)
precompile_headers(graph_generator rewrite/pass.h)
precompile_headers(core_tests catch2/catch_test_macros.hpp rewrite/pass.h)
# Optimizing Catch2's macros costs far more time than it saves. The generator of random graphs has none of them, and its
# speed decides how many graphs are tried. A linked target's options come last, so these override the sanitizers' -O1.
add_library(unoptimized INTERFACE)
target_compile_options(unoptimized INTERFACE -O0)
target_link_libraries(core_tests PRIVATE unoptimized)
target_compile_options(graph_generator PRIVATE -O1)

enable_testing()
add_test(NAME core COMMAND core_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
