// The stopwatch that many programs take from the helpers of CUDA's samples. It tells the device's time.
#pragma once
#include <cuda_runtime.h>

struct StopWatchInterface {
    cudaEvent_t start, now;
    float total;
    int starts;
    bool is_running;
};

typedef StopWatchInterface **__Watch;

inline float sdkGetTimerValue(__Watch watch) {
    float milliseconds = 0;
    if ((*watch)->is_running) cudaEventRecord((*watch)->now), cudaEventElapsedTime(&milliseconds, (*watch)->start, (*watch)->now);
    return (*watch)->total + milliseconds;
}

inline float sdkGetAverageTimerValue(__Watch watch) { return (*watch)->starts ? (*watch)->total / (*watch)->starts : 0; }
inline bool sdkCreateTimer(__Watch watch) { return *watch = new StopWatchInterface(), !cudaEventCreate(&(*watch)->start) && !cudaEventCreate(&(*watch)->now); }
inline bool sdkDeleteTimer(__Watch watch) { return cudaEventDestroy((*watch)->start), cudaEventDestroy((*watch)->now), delete *watch, *watch = 0, true; }
inline bool sdkStartTimer(__Watch watch) { return (*watch)->starts++, (*watch)->is_running = true, !cudaEventRecord((*watch)->start); }
inline bool sdkStopTimer(__Watch watch) { return (*watch)->total = sdkGetTimerValue(watch), (*watch)->is_running = false, true; }
inline bool sdkResetTimer(__Watch watch) { return (*watch)->total = (*watch)->starts = 0, !cudaEventRecord((*watch)->start); }
