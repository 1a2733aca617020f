"""Reading W&B's offline runs back: LevelDB's log format, holding its protobuf records."""

import json
import struct
from types import SimpleNamespace

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7
WHOLE, LAST = 1, 4


def records(data):
    place, pending = HEADER, b""
    while place + HEADER <= len(data):
        if (room := -place % BLOCK) and room < HEADER:
            place += room
            continue
        _, size, kind = struct.unpack_from("<IHB", data, place)
        pending += data[place + HEADER : place + HEADER + size]
        place += HEADER + size
        if kind in (WHOLE, LAST):
            yield Record.FromString(pending)
            pending = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def read_run(folder):
    run = SimpleNamespace(folder=folder, history=[], summary={}, artifacts=[], finished=False)
    for record in records(next(folder.glob("*.wandb")).read_bytes()):
        match record.WhichOneof("record_type"):
            case "run":
                run.kind, run.group = record.run.job_type, record.run.run_group
                run.name, run.config = record.run.display_name, values(record.run.config.update)
            case "history":
                run.history.append(values(record.history.item))
            case "summary":
                run.summary |= values(record.summary.update)
            case "artifact":
                run.artifacts.append(record.artifact)
            case "exit":
                run.finished = record.exit.exit_code == 0
    return run
