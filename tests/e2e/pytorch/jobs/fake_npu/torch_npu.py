"""Stands in for torch_npu, which needs a card. Its backend "hccl" moves data with gloo, and launches each all-reduce on
the simulated Ascend stack too, on a communicator that is made at the group's first op and named as torch_npu does."""

import ctypes
import os
import struct
from ctypes import byref, c_uint64, c_void_p

import torch.distributed as dist

FP32, SUM = 4, 0

ctypes.CDLL("libacl_rt.so", ctypes.RTLD_GLOBAL)
ctypes.CDLL("libhccl.so", ctypes.RTLD_GLOBAL)
ascend = ctypes.CDLL(None)
stream = c_void_p()
assert ascend.aclInit(None) == ascend.aclrtSetDevice(int(os.environ["LOCAL_RANK"])) == 0
assert ascend.aclrtCreateStream(byref(stream)) == 0
comms = {}


def comm_of(group):
    if group not in comms:
        name = f"group_name_{group.group_name}".encode()
        config = struct.pack("NII16x128s128x12xIQ", 312, 0xF0F0F0F0, 11, name, 0, 0)
        comms[group] = c_void_p()
        assert ascend.HcclCommInitRootInfoConfig(group.size(), name.ljust(4108, b"\0"), group.rank(), config,
                                                 byref(comms[group])) == 0
    return comms[group]


def all_reduce(tensor, group=None):
    comm = comm_of(group or dist.group.WORLD)
    assert ascend.HcclAllReduce(None, None, c_uint64(tensor.numel()), FP32, SUM, comm, stream) == 0
    on_gloo(tensor, group=group)


def synchronize():
    assert ascend.aclrtSynchronizeStream(stream) == 0


on_gloo, dist.all_reduce = dist.all_reduce, all_reduce
dist.Backend.register_backend("hccl", dist.ProcessGroupGloo, devices=["cpu"])
