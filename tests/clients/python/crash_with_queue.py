"""Makes a queue with the HSA runtime and then crashes. The argument says when faulthandler starts."""

import ctypes
import faulthandler
import sys

AGENT_INFO_DEVICE = 17
DEVICE_GPU = 1

hsa = ctypes.CDLL("libhsa-runtime64.so.1")


def make_queue(agent: int, _: object) -> int:
    device = ctypes.c_int()
    assert hsa.hsa_agent_get_info(ctypes.c_uint64(agent), AGENT_INFO_DEVICE, ctypes.byref(device)) == 0
    if device.value != DEVICE_GPU:
        return 0
    queue = ctypes.c_void_p()
    return int(hsa.hsa_queue_create(ctypes.c_uint64(agent), 64, 0, None, None, 0, 0, ctypes.byref(queue)))


if sys.argv[1] == "before":
    faulthandler.enable()
assert hsa.hsa_init() == 0
visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64, ctypes.c_void_p)(make_queue)
assert hsa.hsa_iterate_agents(visitor, None) == 0
if sys.argv[1] == "after":
    faulthandler.enable()
ctypes.string_at(8)
