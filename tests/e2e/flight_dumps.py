"""Makes flight-recorder dumps of a made-up job, in the forms that PyTorch and torch_npu write.

`python3 flight_dumps.py FILE` writes tests/data/fuzz/dump/rank_0, the seed for fuzzing.
"""

import json
import pickle
import sys
from pathlib import Path


class Dumps:
    """`groups` maps each group's name to its ranks. Ops are added in the order in which a rank issues them."""

    def __init__(self, groups):
        self.groups = groups
        self.entries = {rank: [] for ranks in groups.values() for rank in ranks}

    def groups_of(self, rank):
        return [name for name, ranks in self.groups.items() if rank in ranks]

    def add(self, ranks, group, name="all_reduce", state="completed", size=64, dtype="Float", same_batch=False):
        for rank in ranks:
            earlier = [entry for entry in self.entries[rank] if entry["process_group"][0] == group]
            numbers = {key: earlier[-1][key] if earlier else 0 for key in ("collective_seq_id", "p2p_seq_id")}
            is_p2p = name.startswith(("send", "recv"))
            numbers["p2p_seq_id" if is_p2p else "collective_seq_id"] += not same_batch
            self.entries[rank].append({
                "pg_id": 2 * self.groups_of(rank).index(group), "process_group": (group, "undefined"), **numbers,
                "profiling_name": f"nccl:{name}", "state": state, "is_p2p": is_p2p, "retired": state == "completed",
                "time_created_ns": 1_767_225_600 * 10**9 + len(self.entries[rank]) * 10**6,
                "input_sizes": [[size]], "output_sizes": [[size]], "input_dtypes": [dtype], "output_dtypes": [dtype],
                "frames": [{"name": "step", "filename": "train.py", "line": 7}]})

    def dump_of(self, rank, only_unfinished=False):
        entries = self.entries[rank]
        status = {}
        for entry in entries:
            counts = status.setdefault(str(entry["pg_id"]), {"last_completed_collective": -1})
            counts["last_enqueued_collective"] = entry["p2p_seq_id"] or entry["collective_seq_id"]
            if entry["state"] == "completed":
                counts["last_completed_collective"] = counts["last_enqueued_collective"]
        config = {name: {"name": name, "desc": "undefined", "ranks": str(self.groups[name])}
                  for name in self.groups_of(rank)}
        return {"version": "2.4", "pg_config": config, "pg_status": status,
                "entries": [entry for entry in entries if not only_unfinished or entry["state"] != "completed"]}

    def write(self, directory, form="pickle2", only_unfinished=False):
        for rank in self.entries:
            dump = self.dump_of(rank, only_unfinished)
            if form == "json":
                dump["pg_status"] = {key: {name: str(count) for name, count in counts.items()}
                                     for key, counts in dump["pg_status"].items()}
                dump["entries"] = [{key: value for key, value in entry.items() if key != "frames"}
                                   for entry in dump["entries"]]
                (directory / f"trace_{rank}.json").write_text(json.dumps(dump, sort_keys=True))
            else:
                (directory / f"hccl_trace_rank_{rank}").write_bytes(pickle.dumps(dump, protocol=int(form[-1])))
        return directory


class NpuDumps(Dumps):
    """An op is named only by its stack, a message names no peer, and a batch is numbered as a collective.

    Ops are added under the names of their Python functions. Those of `_coalescing_manager` get no entry, and
    `send_coalesced` is a batch as version 26.0 writes it.
    """

    def __init__(self, groups, buffer_size=2000):
        super().__init__(groups)
        self.buffer_size = buffer_size

    def dump_of(self, rank, only_unfinished=False):
        entries, status = [], {}
        for entry in self.entries[rank]:
            name, number = entry["profiling_name"].removeprefix("nccl:"), entry["collective_seq_id"]
            group = (f"group_name_{entry['process_group'][0]}", "")
            if name == "send_coalesced":
                entries.append({**entry, "profiling_name": "hccl:coalesced", "op_id": number, "process_group": group,
                                "is_p2p": False, "input_sizes": [], "input_dtypes": []})
                continue
            counts = status.setdefault(str(entry["pg_id"]), {"last_completed_collective": -1})
            counts["last_enqueued_collective"] = number
            if entry["state"] == "completed":
                counts["last_completed_collective"] = number
            if name != "_coalescing_manager":
                entries.append({**entry, "profiling_name": "", "op_id": number, "process_group": group,
                                "frames": [{"name": name, "filename": "torch/distributed/distributed_c10d.py"},
                                           *entry["frames"]]})
        config = {f"group_name_{name}": {"desc": "", "ranks": str(self.groups[name])} for name in self.groups_of(rank)}
        return {"version": "2.4", "pg_config": config, "pg_status": status, "entries": entries[-self.buffer_size:]}


class GlooDumps(Dumps):
    """Entries are never completed, only retired, and the one group that is described has no name."""

    def dump_of(self, rank, only_unfinished=False):
        dump = super().dump_of(rank)
        return {**dump, "pg_config": {"": {"name": "", "desc": "", "ranks": "[0, 1]"}},
                "entries": [{**entry, "state": "scheduled",
                             "profiling_name": entry["profiling_name"].replace("nccl", "gloo")}
                            for entry in dump["entries"]]}


class TorchCommsDumps(Dumps):
    """Entries are only retired, there are no counts, and one counter from 0 runs over all of a rank's groups."""

    def __init__(self, groups, buffer_size=2000):
        super().__init__(groups)
        self.buffer_size = buffer_size

    def dump_of(self, rank, only_unfinished=False):
        dump = super().dump_of(rank)
        entries = [{**entry, "state": "scheduled", "record_id": count, "op_id": count, "collective_seq_id": count}
                   for count, entry in enumerate(dump["entries"])]
        return {**dump, "pg_status": {}, "entries": entries[-self.buffer_size:]}


if __name__ == "__main__":
    seed = Dumps({"0": [0, 1, 2], "1": [0, 1]})
    seed.add([0], "0")
    seed.add([0], "1", "send 0->1", "scheduled")
    seed.add([0], "1", "coalesced", "started", same_batch=True)
    seed.add([0], "0", "_all_gather_base", "scheduled")
    Path(sys.argv[1]).write_bytes(pickle.dumps(seed.dump_of(0), protocol=2))
