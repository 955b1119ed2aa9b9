"""Writes generated logs of a job, in the formats of CANN and torch_npu."""

import json
from datetime import datetime, timedelta

START = datetime(2026, 3, 1, 14, 0, 0)
STOP = 3600
TIMEOUT = 1836


class LoggedJob:
    """`hosts` hosts of four cards. Times are seconds after `start`, and the job is meant to stop at STOP."""

    def __init__(self, root, hosts=2, start=START, first_pid=4000, absent=()):
        self.root, self.start, self.first_pid = root, start, first_pid
        self.ranks = range(4 * hosts)
        self.groups = {}
        for rank in self.ranks:
            self.run(rank, 0, f"[HCCL_ENV] HCCL_EXEC_TIMEOUT set by default to [{TIMEOUT}]s")
            self.run(rank, 0, "[HCCL_ENV] HCCL_CONNECT_TIMEOUT set by default to [120]s")
        self.create(0, self.ranks, absent)

    def pid(self, rank):
        return self.first_pid + rank

    def server(self, rank):
        return f"10.0.0.{rank // 4 + 1}"

    def card(self, rank):
        return f"{self.server(rank)}%eth0/{rank % 4}"

    def stamp(self, time):
        text = (self.start + timedelta(seconds=time)).strftime("%Y-%m-%d-%H:%M:%S.%f")
        return f"{text[:-3]}.{text[-3:]}"

    def path(self, rank, kind):
        name = f"plog-{self.pid(rank)}_{self.start:%Y%m%d%H%M%S}000.log"
        return self.root / f"node{rank // 4}" / kind / "plog" / name

    def write(self, rank, kind, level, time, message, module="HCCL"):
        self.path(rank, kind).parent.mkdir(parents=True, exist_ok=True)
        with self.path(rank, kind).open("a") as log:
            log.write(f"[{level}] {module}({self.pid(rank)},python3.10):{self.stamp(time)} [any.cc:1] [77]{message}\n")

    def run(self, rank, time, message):
        self.write(rank, "run", "INFO", time, message)

    def error(self, rank, time, message, module="HCCL"):
        self.write(rank, "debug", "ERROR", time, message, module)

    def create(self, group, members, absent=()):
        members = self.groups[group] = list(members)
        root = f"10.0.0.1%eth0_60000_{group}_{int(self.start.timestamp())}"
        for place, rank in enumerate(members):
            if rank in absent:
                continue
            size, time, server = len(members), 5 + group, f"{self.server(rank)}%eth0"
            self.run(rank, time, f"Entry-HcclCommInitRootInfoConfigInner:ranks[{size}], rank[{place}], rootinfo: host "
                     f"ip[10.0.0.1] port[60000] nicDeploy[1] identifier[{root}], deviceLogicId[{rank % 4}]")
            if absent:
                continue
            self.run(rank, time, f"[Communicator Key Info]identifier[group_name_{group}] rankSize[{size}] serverNum[2]")
            self.run(rank, time, f"[LocalRank Key Info]userRank[{place}] hostIp[{server}] devicePhyId[{rank % 4}] "
                     f"server[{server}] deviceIp[10.1.0.{rank}] superPodId[] useSuperPodMode[0] isStandardCard[0]")
            self.run(rank, time + 0.1, f"hcclCommInitInfo:commId[hccl-1], rank[{place}], totalRanks[{size}], serverId["
                     f"{server}], deviceType[2],logicDevId[{rank % 4}], identifier[group_name_{group}]")

    def time_out(self, rank, group=0, peer=None, op="AllReduce", count=1024, index=90, time=STOP + TIMEOUT):
        members = self.groups[group]
        remote = "local" if peer is None else members.index(peer)
        tag = f"{op}_group_name_{group}"
        for part in (f"base information is streamID:[5], taskID[9], taskType[Notify Wait], tag[{tag}].",
                     f"para information is notify id:[0x0000000100000018], stage:[0], remote rank:[{remote}].",
                     f"groupRank information is group:[group_name_{group}], user define information[], "
                     f"rankSize[{len(members)}], rankId[{members.index(rank)}].",
                     f"opData information is timeStamp:[{self.stamp(time - TIMEOUT)}], deviceId[{rank % 4}], "
                     f"index[{index}], count[{count}], reduceType[sum], src[0x1], dst[0x2], dataType[float32]."):
            self.error(rank, time + rank / 100, f"[TaskExecStage][Timeout][HOST]Task run failed, {part}")

    def all_wait_for(self, culprit, **options):
        for rank in self.ranks:
            if rank != culprit:
                self.time_out(rank, peer=(rank - 1) % len(self.ranks), **options)

    def heartbeat(self, accused, status, time, observers=None):
        for rank in observers or [rank for rank in self.ranks if rank != accused]:
            self.run(rank, time, f"[TaskExecStage][HeartbeatAbnormal]local rank [{self.card(rank)}]: crimer rank "
                     f"[{self.card(accused)}] status[{status}] by informer rank [{self.card(rank)}]")

    def kernel_fails(self, rank, time=STOP, kernel="MatMul_7"):
        self.error(rank, time, f"PrintErrorInfo:Aicore kernel execute failed, device_id={rank % 4}, stream_id=2, "
                   f"task_id=24, flip_num=0, fault kernel_name={kernel}, program id=22.", "RUNTIME")

    def roce_error(self, rank, peer, time=STOP):
        def end(one):
            return f"{{server[{self.server(one)}],deviceId[{one % 4}],deviceIp[10.1.0.{one}]}}"
        self.error(rank, time, "[TaskExecStage][HeartbeatAbnormal][CQE ERROR]cqe error status[12], time:[2026-03-01 "
                   f"15:0:00.000001], localInfo{end(rank)}, remoteIP{end(peer)}")

    def link_times_out(self, rank, peer, op="AllReduce"):
        self.error(rank, 200, f"Transport init error! createLink para:rank[{rank}]-localUserrank[{rank}]-localIpAddr"
                   f"[{self.card(rank)}], remoteRank[{peer}]-remoteUserrank[{peer}]-remoteIpAddr[{self.card(peer)}], "
                   f"machineType[0], linkMode[1], isUsedRdma[1], tag[{op}_group_name_0]")


def watchdog_line(rank_in_group, number=90, op="ALLREDUCE"):
    return (f"[E301 15:10:00.000000000 compiler_depend.ts:9] [Rank {rank_in_group}] Watchdog caught collective "
            f"operation timeout: WorkHCCL(SeqNum={number}, OpType={op}, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran "
            "for 600012 milliseconds before timing out.")


def write_status(directory, rank, size, groups):
    """`groups` has (id, members, seq, status) for each group."""
    ops = [{"seq": seq, "op_type": "ALLREDUCE", "pg_id": str(group), "status": status,
            "comm_ids": "all" if group == 0 else "".join(f"{member} " for member in members)}
           for group, members, seq, status in groups]
    name = f"torch_hccl_status-{rank}_10.0.0.1_{rank % 4}_{size}_{4000 + rank}_{int(START.timestamp())}000.log"
    (directory / name).write_text(json.dumps({"last_comm_op": ops, "is_master": rank == 0, "exception_message": ""}))
