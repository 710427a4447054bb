cmake_minimum_required(VERSION 4.4)
project(cpp_pass LANGUAGES CXX)

find_package(Graphlathe 0.1 REQUIRED)

add_executable(cpp-pass main.cpp)
target_link_libraries(cpp-pass PRIVATE Graphlathe::core)
