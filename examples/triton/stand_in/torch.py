"""As much of PyTorch as Triton's autotuner needs, on HIP's own memory and events.

It has one device and one stream, and its tensors have no arithmetic.
"""

import builtins
import ctypes
import math
import weakref
from dataclasses import dataclass
from types import SimpleNamespace

runtime = ctypes.CDLL("libamdhip64.so")
runtime.hipGetErrorString.restype = ctypes.c_char_p
NULL_STREAM = ctypes.c_void_p()


def call(function: str, *arguments: object) -> None:
    if status := runtime[function](*arguments):
        raise RuntimeError(f"{function}: {runtime.hipGetErrorString(status).decode()}")


@dataclass(frozen=True)
class dtype:
    name: str
    itemsize: builtins.int

    def __str__(self) -> str:
        return f"torch.{self.name}"


class Tensor:
    def __init__(self, *shape: builtins.int, dtype: dtype, device: str) -> None:
        if device != "cuda":
            raise ValueError("the stand-in has tensors only on the GPU")
        self.dtype = dtype
        self.nbytes = math.prod(shape) * dtype.itemsize
        self.memory = ctypes.c_void_p()
        call("hipMalloc", ctypes.byref(self.memory), ctypes.c_size_t(self.nbytes))
        weakref.finalize(self, call, "hipFree", self.memory)

    def data_ptr(self) -> builtins.int:
        return self.memory.value or 0

    def ptr_range(self) -> builtins.int:
        """Triton uses buffer instructions for a tensor that it knows to be under 2 GiB."""
        return self.nbytes

    def zero_(self) -> None:
        call("hipMemsetAsync", self.memory, 0, ctypes.c_size_t(self.nbytes), NULL_STREAM)


class Event:
    def __init__(self, enable_timing: bool) -> None:
        self.handle = ctypes.c_void_p()
        call("hipEventCreate", ctypes.byref(self.handle))
        weakref.finalize(self, call, "hipEventDestroy", self.handle)

    def record(self) -> None:
        call("hipEventRecord", self.handle, NULL_STREAM)

    def elapsed_time(self, end: "Event") -> float:
        milliseconds = ctypes.c_float()
        call("hipEventElapsedTime", ctypes.byref(milliseconds), self.handle, end.handle)
        return milliseconds.value


def has_device() -> bool:
    count = ctypes.c_int()
    return runtime.hipGetDeviceCount(ctypes.byref(count)) == 0 and count.value > 0


empty = Tensor
float16 = dtype("float16", 2)
int = dtype("int32", 4)
version = SimpleNamespace(hip="stand-in")
cuda = SimpleNamespace(
    Event=Event,
    is_available=has_device,
    current_device=lambda: 0,
    current_stream=lambda device: SimpleNamespace(cuda_stream=0),
    synchronize=lambda: call("hipDeviceSynchronize"),
    # Triton reads these two, and does not call them while it tunes for AMD.
    set_device=None,
    get_device_capability=None,
)
