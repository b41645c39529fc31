// The types and constants of CUDA's runtime, with CUDA's own numbers.
#pragma once
#include <stddef.h>
#include <vector_types.h>

#define CUDART_VERSION 11000
#define CUDART_CB
// The helpers of CUDA's samples test for the toolkit's include guards.
#define __DRIVER_TYPES_H__
#define __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_H__

#define __CUDA_ERRORS(f) \
    f(cudaSuccess, 0, "no error") \
    f(cudaErrorInvalidValue, 1, "invalid argument") \
    f(cudaErrorMemoryAllocation, 2, "out of memory") \
    f(cudaErrorInitializationError, 3, "initialization error") \
    f(cudaErrorCudartUnloading, 4, "driver shutting down") \
    f(cudaErrorInvalidConfiguration, 9, "invalid configuration argument") \
    f(cudaErrorInvalidPitchValue, 12, "invalid pitch argument") \
    f(cudaErrorInvalidSymbol, 13, "invalid device symbol") \
    f(cudaErrorInvalidHostPointer, 16, "invalid host pointer") \
    f(cudaErrorInvalidDevicePointer, 17, "invalid device pointer") \
    f(cudaErrorInvalidTexture, 18, "invalid texture reference") \
    f(cudaErrorInvalidTextureBinding, 19, "texture is not bound to a pointer") \
    f(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor") \
    f(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy") \
    f(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version") \
    f(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured") \
    f(cudaErrorInvalidDeviceFunction, 98, "invalid device function") \
    f(cudaErrorNoDevice, 100, "no CUDA-capable device is detected") \
    f(cudaErrorInvalidDevice, 101, "invalid device ordinal") \
    f(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for execution on the device") \
    f(cudaErrorUnsupportedLimit, 215, "limit is not supported on this architecture") \
    f(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
    f(cudaErrorNotReady, 600, "device not ready") \
    f(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered") \
    f(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch") \
    f(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated") \
    f(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled") \
    f(cudaErrorAssert, 710, "device-side assert triggered") \
    f(cudaErrorLaunchFailure, 719, "unspecified launch failure") \
    f(cudaErrorNotSupported, 801, "operation not supported") \
    f(cudaErrorUnknown, 999, "unknown error")

// Each with the property that it reads.
#define __CUDA_ATTRIBUTES(f) \
    f(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock) \
    f(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0]) \
    f(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1]) \
    f(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2]) \
    f(cudaDevAttrMaxGridDimX, 5, maxGridSize[0]) \
    f(cudaDevAttrMaxGridDimY, 6, maxGridSize[1]) \
    f(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2]) \
    f(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
    f(cudaDevAttrTotalConstantMemory, 9, totalConstMem) \
    f(cudaDevAttrWarpSize, 10, warpSize) \
    f(cudaDevAttrMaxPitch, 11, memPitch) \
    f(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock) \
    f(cudaDevAttrClockRate, 13, clockRate) \
    f(cudaDevAttrTextureAlignment, 14, textureAlignment) \
    f(cudaDevAttrGpuOverlap, 15, deviceOverlap) \
    f(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount) \
    f(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled) \
    f(cudaDevAttrIntegrated, 18, integrated) \
    f(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory) \
    f(cudaDevAttrComputeMode, 20, computeMode) \
    f(cudaDevAttrConcurrentKernels, 31, concurrentKernels) \
    f(cudaDevAttrEccEnabled, 32, ECCEnabled) \
    f(cudaDevAttrPciBusId, 33, pciBusID) \
    f(cudaDevAttrPciDeviceId, 34, pciDeviceID) \
    f(cudaDevAttrMemoryClockRate, 36, memoryClockRate) \
    f(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth) \
    f(cudaDevAttrL2CacheSize, 38, l2CacheSize) \
    f(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) \
    f(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount) \
    f(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing) \
    f(cudaDevAttrComputeCapabilityMajor, 75, major) \
    f(cudaDevAttrComputeCapabilityMinor, 76, minor) \
    f(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    f(cudaDevAttrMaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) \
    f(cudaDevAttrManagedMemory, 83, managedMemory) \
    f(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess) \
    f(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch) \
    f(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
    f(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)

#define __CUDA_CODE(name, code, other) name = code,
typedef enum cudaError {
    __CUDA_ERRORS(__CUDA_CODE)
    // No call of ours fails with these, but programs list them.
    cudaErrorProfilerDisabled = 5, cudaErrorProfilerNotInitialized = 6, cudaErrorProfilerAlreadyStarted = 7,
    cudaErrorProfilerAlreadyStopped = 8, cudaErrorAddressOfConstant = 22, cudaErrorTextureFetchFailed = 23,
    cudaErrorTextureNotBound = 24, cudaErrorSynchronizationError = 25, cudaErrorInvalidFilterSetting = 26,
    cudaErrorInvalidNormSetting = 27, cudaErrorMixedDeviceExecution = 28, cudaErrorNotYetImplemented = 31,
    cudaErrorMemoryValueTooLarge = 32, cudaErrorStubLibrary = 34, cudaErrorCallRequiresNewerDriver = 36,
    cudaErrorInvalidSurface = 37, cudaErrorDuplicateVariableName = 43, cudaErrorDuplicateTextureName = 44,
    cudaErrorDuplicateSurfaceName = 45, cudaErrorDevicesUnavailable = 46, cudaErrorIncompatibleDriverContext = 49,
    cudaErrorPriorLaunchFailure = 53, cudaErrorLaunchMaxDepthExceeded = 65, cudaErrorLaunchFileScopedTex = 66,
    cudaErrorLaunchFileScopedSurf = 67, cudaErrorSyncDepthExceeded = 68, cudaErrorLaunchPendingCountExceeded = 69,
    cudaErrorDeviceNotLicensed = 102, cudaErrorSoftwareValidityNotEstablished = 103, cudaErrorStartupFailure = 127,
    cudaErrorInvalidKernelImage = 200, cudaErrorDeviceUninitialized = 201, cudaErrorMapBufferObjectFailed = 205,
    cudaErrorUnmapBufferObjectFailed = 206, cudaErrorArrayIsMapped = 207, cudaErrorAlreadyMapped = 208,
    cudaErrorAlreadyAcquired = 210, cudaErrorNotMapped = 211, cudaErrorNotMappedAsArray = 212,
    cudaErrorNotMappedAsPointer = 213, cudaErrorECCUncorrectable = 214, cudaErrorDeviceAlreadyInUse = 216,
    cudaErrorPeerAccessUnsupported = 217, cudaErrorInvalidPtx = 218, cudaErrorInvalidGraphicsContext = 219,
    cudaErrorNvlinkUncorrectable = 220, cudaErrorJitCompilerNotFound = 221, cudaErrorUnsupportedPtxVersion = 222,
    cudaErrorJitCompilationDisabled = 223, cudaErrorUnsupportedExecAffinity = 224, cudaErrorUnsupportedDevSideSync = 225,
    cudaErrorContained = 226, cudaErrorInvalidSource = 300, cudaErrorFileNotFound = 301,
    cudaErrorSharedObjectSymbolNotFound = 302, cudaErrorSharedObjectInitFailed = 303, cudaErrorOperatingSystem = 304,
    cudaErrorIllegalState = 401, cudaErrorLossyQuery = 402, cudaErrorSymbolNotFound = 500,
    cudaErrorLaunchIncompatibleTexturing = 703, cudaErrorPeerAccessNotEnabled = 705, cudaErrorSetOnActiveProcess = 708,
    cudaErrorContextIsDestroyed = 709, cudaErrorTooManyPeers = 711, cudaErrorHostMemoryAlreadyRegistered = 712,
    cudaErrorHostMemoryNotRegistered = 713, cudaErrorHardwareStackError = 714, cudaErrorIllegalInstruction = 715,
    cudaErrorMisalignedAddress = 716, cudaErrorInvalidAddressSpace = 717, cudaErrorInvalidPc = 718,
    cudaErrorCooperativeLaunchTooLarge = 720, cudaErrorTensorMemoryLeak = 721, cudaErrorNotPermitted = 800,
    cudaErrorSystemNotReady = 802, cudaErrorSystemDriverMismatch = 803, cudaErrorCompatNotSupportedOnDevice = 804,
    cudaErrorMpsConnectionFailed = 805, cudaErrorMpsRpcFailure = 806, cudaErrorMpsServerNotReady = 807,
    cudaErrorMpsMaxClientsReached = 808, cudaErrorMpsMaxConnectionsReached = 809, cudaErrorMpsClientTerminated = 810,
    cudaErrorCdpNotSupported = 811, cudaErrorCdpVersionMismatch = 812, cudaErrorStreamCaptureUnsupported = 900,
    cudaErrorStreamCaptureInvalidated = 901, cudaErrorStreamCaptureMerge = 902, cudaErrorStreamCaptureUnmatched = 903,
    cudaErrorStreamCaptureUnjoined = 904, cudaErrorStreamCaptureIsolation = 905, cudaErrorStreamCaptureImplicit = 906,
    cudaErrorCapturedEvent = 907, cudaErrorStreamCaptureWrongThread = 908, cudaErrorTimeout = 909,
    cudaErrorGraphExecUpdateFailure = 910, cudaErrorExternalDevice = 911, cudaErrorInvalidClusterSize = 912,
    cudaErrorFunctionNotLoaded = 913, cudaErrorInvalidResourceType = 914, cudaErrorInvalidResourceConfiguration = 915,
    cudaErrorApiFailureBase = 10000
} cudaError_t;
enum cudaDeviceAttr { __CUDA_ATTRIBUTES(__CUDA_CODE) };

enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaComputeModeExclusiveProcess };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat, cudaChannelFormatKindNone };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D };

enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };
enum { cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaHostAllocWriteCombined = 4 };
enum { cudaHostRegisterDefault, cudaHostRegisterPortable, cudaHostRegisterMapped };
enum { cudaMemAttachGlobal = 1, cudaMemAttachHost, cudaMemAttachSingle = 4 };
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum { cudaEventDefault, cudaEventBlockingSync, cudaEventDisableTiming };
enum { cudaDeviceScheduleAuto, cudaDeviceScheduleSpin, cudaDeviceScheduleYield, cudaDeviceScheduleBlockingSync = 4 };
enum { cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8, cudaArrayDefault = 0, cudaCpuDeviceId = -1 };

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;
typedef unsigned long long cudaTextureObject_t;
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *);
typedef void (*cudaHostFn_t)(void *);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment, surfaceAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock;
    int major, minor, multiProcessorCount, warpSize, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int regsPerBlock, regsPerMultiprocessor;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture2DLinear[3], maxTexture3D[3];
    int maxTexture1DLayered[2], maxTexture2DLayered[3];
    int deviceOverlap, asyncEngineCount, concurrentKernels, kernelExecTimeoutEnabled, integrated, computeMode;
    int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess;
    int ECCEnabled, tccDriver, pciBusID, pciDeviceID, pciDomainID, isMultiGpuBoard, multiGpuBoardGroupID;
    int streamPrioritiesSupported, globalL1CacheSupported, localL1CacheSupported, computePreemptionSupported;
    int cooperativeLaunch, cooperativeMultiDeviceLaunch, singleToDoublePrecisionPerfRatio;
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

struct cudaPointerAttributes { enum cudaMemoryType type; int device; void *devicePointer, *hostPointer; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaChannelFormatDesc { int x, y, z, w; enum cudaChannelFormatKind f; };

struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    struct cudaExtent extent;
    enum cudaMemcpyKind kind;
};

struct cudaResourceDesc {
    enum cudaResourceType resType;
    union {
        struct { cudaArray_t array; } array;
        struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};

struct cudaTextureDesc {
    enum cudaTextureAddressMode addressMode[3];
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
};

// A texture is plain data, which device code samples. An object is the address of one.
struct textureReference {
    int normalized;
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureAddressMode addressMode[3];
    struct cudaChannelFormatDesc channelDesc;
    int __size[3];
    float __border[4];
    const char *__texels;
    size_t __pitch;
};
