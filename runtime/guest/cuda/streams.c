// Streams, and events, which tell the device's time.
#include <stdlib.h>

#include "runtime.h"

struct CUevent_st {
    bool is_timed, is_recorded;
    int64_t nanoseconds;
};

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    static int made = 2;
    return *stream = (cudaStream_t)(intptr_t)__sync_add_and_fetch(&made, 1), cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) { return cudaStreamCreate(stream); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) { return cudaStreamCreate(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamQuery(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t event, unsigned) { return cudaEventQuery(event); }
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void *datum) { return function(datum), cudaSuccess; }

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *datum, unsigned) {
    return callback(stream, cudaSuccess, datum), cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    if (!(*event = calloc(1, sizeof **event))) return FAIL(cudaErrorMemoryAllocation);
    return (*event)->is_timed = !(flags & cudaEventDisableTiming), cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return free(event), cudaSuccess; }
cudaError_t cudaEventQuery(cudaEvent_t event) { return event ? cudaSuccess : FAIL(cudaErrorInvalidResourceHandle); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaEventQuery(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    if (event && event->is_timed) event->nanoseconds = trilane_device_nanoseconds(), event->is_recorded = true;
    return cudaEventQuery(event);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start || !end || !start->is_recorded || !end->is_recorded) return FAIL(cudaErrorInvalidResourceHandle);
    return *milliseconds = (end->nanoseconds - start->nanoseconds) / 1e6, cudaSuccess;
}
