"""Plants each fault in turn, and counts how well the run's diagnosis describes it. It is no test: it takes long.

    cd tests && python3 -m diagnosis.measure FOLDER [OPTION]...

The options are the program's, such as --quick. Each run is kept in FOLDER, so a second call goes on from there.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faults.planted import FAULTS
from support.faults import faults
from support.program import Run

FUNCTIONS = {
    "write": "clEnqueueWriteBuffer",
    "read": "clEnqueueReadBuffer",
    "copy": "clEnqueueCopyBuffer",
    "fill": "clEnqueueFillBuffer",
    "map": "clEnqueueMapBuffer",
    "migrate": "clEnqueueMigrateMemObjects",
    "write_rect": "clEnqueueWriteBufferRect",
    "read_rect": "clEnqueueReadBufferRect",
    "copy_rect": "clEnqueueCopyBufferRect",
    "write_image": "clEnqueueWriteImage",
    "read_image": "clEnqueueReadImage",
    "copy_image": "clEnqueueCopyImage",
    "fill_image": "clEnqueueFillImage",
    "map_image": "clEnqueueMapImage",
    "image_to_buffer": "clEnqueueCopyImageToBuffer",
    "buffer_to_image": "clEnqueueCopyBufferToImage",
    "svm_copy": "clEnqueueSVMMemcpy",
    "svm_fill": "clEnqueueSVMMemFill",
    "svm_map": "clEnqueueSVMMap",
    "svm_migrate": "clEnqueueSVMMigrateMem",
    "usm_copy": "clEnqueueMemcpyINTEL",
    "usm_fill": "clEnqueueMemFillINTEL",
    "peer_copy": "clEnqueueCopyBufferP2PAMD",
}
# The traits that can stand for the condition of a mistake. For other mistakes only the function is compared.
CONDITIONS = {
    **{
        f"{side}_{axis}_dropped": {f"{role}-{axis}", "origin"}
        for side, role in (("to", "target"), ("from", "source"))
        for axis in "xyz"
    },
    "sub_origin_dropped": {"sub-origin", "sub-buffer"},
    "one_slice_only": {"slices"},
    "lost_within_one_object": {"same-object"},
    "waits_dropped": {"wait-list", "user-event", "event-of-other-queue", "several-events"},
}


def diagnose(fault, folder, options):
    kept = folder / f"{fault.switches}.tap"
    if not kept.exists():
        kept.write_text(fault.run(*options).out)
    return faults(Run(0, kept.read_text(), ""))


def has_planted_traits(switches, found):
    """None where the fault is not planted in one function."""
    command, _, mistake = switches.split(",")[-1].partition(":")
    if command not in FUNCTIONS:
        return None
    return FUNCTIONS[command] in found.traits and bool(CONDITIONS.get(mistake, found.traits) & found.traits)


def main(folder, *options):
    Path(folder).mkdir(exist_ok=True)
    # These need more memory than a default run takes.
    planted = list({fault.switches: fault for fault in FAULTS if "--full" not in fault.options}.values())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda fault: (fault.switches, diagnose(fault, Path(folder), options)), planted))
    caught = [(switches, found) for switches, found in results if found]
    judged = [has_planted_traits(switches, found[0]) for switches, found in caught]
    for (switches, found), right in zip(caught, judged):
        if len(found) > 1 or right is False:
            print(switches, "->", " | ".join(f"{each.kind} {' '.join(sorted(each.traits))}" for each in found))
    counts = [len(found) for _, found in caught]
    print(f"{len(caught)} of {len(results)} caught: {counts.count(1)} as one fault, {counts.count(2)} as two")
    print(f"{judged.count(True)} of {len(judged) - judged.count(None)} with the planted function and condition")


if __name__ == "__main__":
    main(*sys.argv[1:])
