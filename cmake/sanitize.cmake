# One instrumented core, which the Catch2 tests and the libFuzzer targets share.

# AddressSanitizer finds what the two checks that are left out would, and they are slow to compile.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,object-size -fno-sanitize-recover=all)
target_compile_options(libraries INTERFACE ${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer)
target_link_options(libraries INTERFACE ${sanitizers})
target_compile_definitions(libraries INTERFACE LATHE_VERIFY _GLIBCXX_ASSERTIONS)

# Counting edges is cheap. Tracing comparisons is not, so only the readers do, where it finds signatures and keywords.
foreach(group ${source_groups})
  target_compile_options(${group} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()
file(GLOB_RECURSE reader_sources CONFIGURE_DEPENDS core/formats/*.cpp core/text/*.cpp)
set_source_files_properties(${reader_sources} PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)

add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL tests/fuzz/budget.cpp tests/fuzz/exercise.cpp)
target_link_libraries(fuzz_support PUBLIC core)
# tests/fuzz/budget.cpp stands between the program and its allocators.
target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer LINKER:--wrap=_Znwm,--wrap=calloc)

add_custom_target(fuzzers)
file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.cpp)
foreach(source ${fuzzer_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE fuzz_support)
  add_dependencies(fuzzers ${name})
endforeach()
