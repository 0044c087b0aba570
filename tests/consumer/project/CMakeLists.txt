cmake_minimum_required(VERSION 3.20)
project(program CXX)
find_package(lacuna REQUIRED)

file(GLOB gtest_libraries ${GTEST}/lib*.so.*)

foreach(kind lacuna static)
  add_executable(with_${kind} program.cc)
  target_include_directories(with_${kind} PRIVATE own_eigen ${GTEST})
  target_link_libraries(with_${kind} lacuna::${kind} ${gtest_libraries})
endforeach()
