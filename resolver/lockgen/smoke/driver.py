"""Asking NVIDIA's driver about the GPU, which older JAX and TensorFlow describe only in part."""

from lockgen.smoke.run import Run

# From CUdevice_attribute in cuda.h.
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


def adopt_gpu(run: Run) -> bool:
    """Moves the run to the one GPU in the worker's sight. False if that is not NVIDIA's."""
    import ctypes

    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t()
    error = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.pointer(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(major), CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(minor), CAPABILITY_MINOR, device)
        or driver.cuDeviceTotalMem_v2(ctypes.pointer(memory), device)
    )
    if error:
        return False
    run.device, run.gpu_memory = "cuda", memory.value
    run.beat(gpu=name.value.decode(), capability=10 * major.value + minor.value)
    return True
