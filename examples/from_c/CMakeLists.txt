cmake_minimum_required(VERSION 3.13)
project(digest C)

find_program(CDSL cdsl)
# A module of your own would be listed under DEPENDS.
add_custom_command(OUTPUT sha256.c sha256.h COMMAND ${CDSL} build std::sha256 --emit c -o sha256.c)

add_executable(digest main.c sha256.c)
target_include_directories(digest PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
