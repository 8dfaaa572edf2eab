// Prints the checksum of the benchmark that this is linked with, and the median milliseconds of an iteration.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../c/benchmark.h"

enum { ITERATIONS = 101 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
    return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

int main(void) {
    double times[ITERATIONS];
    int64_t checksum = 0;
    for (int i = 0; i < ITERATIONS; i++) {
        double start = now();
        checksum = run();
        times[i] = now() - start;
    }
    qsort(times, ITERATIONS, sizeof *times, compare);
    printf("%" PRId64 " %f\n", checksum, times[ITERATIONS / 2]);
}
