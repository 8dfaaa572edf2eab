// Heat that spreads through a plate: floating point over a grid.

#include <stdlib.h>

#include "benchmark.h"

enum { SIDE = 128, STEPS = 100 };

typedef double Plate[SIDE][SIDE];

static void step(Plate from, Plate to) {
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            double around = from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1];
            to[y][x] = from[y][x] + 0.2 * (around - 4 * from[y][x]);
        }
    }
}

int64_t run(void) {
    Plate *plates = calloc(2, sizeof *plates);
    uint32_t seed = 3;
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) plates[0][y][x] = next_random(&seed) % 1000;
    }
    for (int i = 0; i < STEPS; i++) step(plates[i % 2], plates[1 - i % 2]);
    double total = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) total += plates[STEPS % 2][y][x];
    }
    free(plates);
    return (int64_t) (total * 1e6);
}
