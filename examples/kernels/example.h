// What the examples share: repeatable inputs, a checksum of the result, and a stopwatch.
//
// With the arguments `SCALE RUNS`, an example works on a problem SCALE times as large, and also
// prints the time of the quickest of RUNS runs.
#pragma once

static unsigned random_state = 1;

inline unsigned random_byte() {
    random_state = random_state * 1664525u + 1013904223u;
    return random_state >> 24;
}

// Memory that host and device share, holding numbers from `least` to `least + span - 1`.
template <class T> T *random_array(int count, int least, unsigned span) {
    T *array;
    if (cudaMallocManaged(&array, count * sizeof(T)) != cudaSuccess) abort();
    for (int i = 0; i < count; i++) array[i] = least + (int)(random_byte() * span >> 8);
    return array;
}

template <class T> T *zeroed_array(int count) { return random_array<T>(count, 0, 0); }

template <class T> void print_checksum(const T *array, int count) {
    unsigned sum = 0, word;
    for (int i = 0; i < count; i++) memcpy(&word, &array[i], 4), sum = (sum ^ word) * 16777619u + (sum >> 15);
    printf("checksum %08x\n", sum);
}

struct Example {
    int scale, runs;

    Example(int argc, char **argv) : scale(argc > 2 ? atoi(argv[1]) : 1), runs(argc > 2 ? atoi(argv[2]) : 0) {}

    template <class Launches> void run(Launches launches) {
        if (runs == 0) return launches();
        long long best = -1;
        for (int i = 0; i < runs; i++) {
            long long start = anydsl_get_micro_time();
            launches();
            long long time = anydsl_get_micro_time() - start;
            if (best < 0 || time < best) best = time;
        }
        printf("microseconds %lld\n", best);
    }
};
