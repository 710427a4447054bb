# Writes licenses.txt, which ships with whatever holds this build of the core.
set(license_file ${CMAKE_BINARY_DIR}/licenses.txt)

function(add_license name)
  string(REPEAT "=" 80 rule)
  string(APPEND license_text "${rule}\n${name}\n${rule}\n\n")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND license_text "${text}\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(license_text "${license_text}" PARENT_SCOPE)
endfunction()

add_license(Graphlathe ${PROJECT_SOURCE_DIR}/LICENSE)

# These libraries are installed without their licences, so the repository has copies.
file(GLOB copies CONFIGURE_DEPENDS licenses/*.txt)
foreach(path ${copies})
  cmake_path(GET path STEM name)
  add_license(${name} ${path})
endforeach()

set(protozero ${PROJECT_SOURCE_DIR}/node_modules/protozero)
add_license("protozero, with a part from Folly" ${protozero}/LICENSE.md ${protozero}/LICENSE.from_folly)

# The native command's runtime, GCC's, is under the Runtime Library Exception, which asks for no notice.
if(EMSCRIPTEN)
  set(runtime ${EMSCRIPTEN_ROOT_PATH}/system/lib)
  add_license(Emscripten ${EMSCRIPTEN_ROOT_PATH}/LICENSE)
  add_license(musl ${runtime}/libc/musl/COPYRIGHT)
  foreach(name compiler-rt libcxx libcxxabi libunwind)
    add_license("LLVM's ${name}" ${runtime}/${name}/LICENSE.TXT)
  endforeach()
endif()

file(GENERATE OUTPUT ${license_file} CONTENT "${license_text}")
