// gcc guesses that equality tests fail. After a few of them it takes the rest of a function for cold, and compiles it
// for size. [[likely]] on the whole condition does not reach its parts, so the hot paths mark each.
#pragma once

#define HCCL_DIAG_LIKELY(condition) __builtin_expect_with_probability(static_cast<bool>(condition), true, 0.9999)
