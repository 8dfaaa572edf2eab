// The edit distance of two random strings: tight loops over arrays.

#include "benchmark.h"

enum { LENGTH = 1500 };

static int least(int a, int b) { return a < b ? a : b; }

int64_t run(void) {
    char left[LENGTH], right[LENGTH];
    int rows[2][LENGTH + 1];
    uint32_t seed = 1;
    for (int i = 0; i < LENGTH; i++) {
        left[i] = "acgt"[next_random(&seed) % 4];
        right[i] = "acgt"[next_random(&seed) % 4];
    }
    for (int j = 0; j <= LENGTH; j++) rows[0][j] = j;
    int64_t checksum = 0;
    for (int i = 1; i <= LENGTH; i++) {
        const int *above = rows[(i - 1) % 2];
        int *row = rows[i % 2];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++) {
            row[j] = least(above[j - 1] + (left[i - 1] != right[j - 1]), least(above[j], row[j - 1]) + 1);
        }
        checksum += row[LENGTH];
    }
    return checksum;
}
