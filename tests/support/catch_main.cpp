// Catch2's main is slow to build, so every test program shares this one.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
