"""y = exp(x) in eight tiles, with two buffers for the input and two for the output.

hccl-diag pipeline examples/pipeline/double_buffer.py -o model
"""

from hccl_diag.pipeline import Chip, Tensor, set_flag, vexp, wait_flag

TILES, TILE = 8, 16384

with Chip("Ascend910B1") as chip:
    chip.set_cache_hit_ratio({"cache_hit_ratio": 0.9})
    x = Tensor("GM", "FP16", [TILES, TILE], format="ND")
    y = Tensor("GM", "FP16", [TILES, TILE], format="ND")
    inputs = [Tensor("UB"), Tensor("UB")]
    outputs = [Tensor("UB"), Tensor("UB")]

    for tile in range(TILES):
        reuses, will_be_reused = tile >= 2, tile + 2 < TILES
        if reuses:
            wait_flag("PIPE-V", "PIPE-MTE2", tile - 2)
        inputs[tile % 2].load(x[tile, :])
        set_flag("PIPE-MTE2", "PIPE-V", tile)

        wait_flag("PIPE-MTE2", "PIPE-V", tile)
        if reuses:
            wait_flag("PIPE-MTE3", "PIPE-V", tile - 2)
        vexp(inputs[tile % 2], outputs[tile % 2])()
        set_flag("PIPE-V", "PIPE-MTE3", tile)
        if will_be_reused:
            set_flag("PIPE-V", "PIPE-MTE2", tile)

        wait_flag("PIPE-V", "PIPE-MTE3", tile)
        y[tile, :].load(outputs[tile % 2])
        if will_be_reused:
            set_flag("PIPE-MTE3", "PIPE-V", tile)
