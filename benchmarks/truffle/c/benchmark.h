#include <stdint.h>

// One iteration, which returns a checksum.
int64_t run(void);

static inline uint32_t next_random(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 8;
}
