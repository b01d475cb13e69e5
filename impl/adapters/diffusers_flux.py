"""diffusers' FLUX: FluxPosEmbed on ids of three or four axes, and apply_rotary_emb"""

from diffusers.models.embeddings import apply_rotary_emb
from diffusers.models.transformers.transformer_flux import FluxPosEmbed
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,angles=f64",
    pairing="interleaved", axes="split", axis_counts=[3, 4], positions="shared",
    max_position=2**24,  # It casts the ids to f32.
)  # fmt: skip
def rope(x: Tensor, positions: Tensor, spec: ropecheck.Spec) -> Tensor:
    angles = FluxPosEmbed(spec.base, list(spec.widths))(positions[:, 0].T)
    return apply_rotary_emb(x, angles, sequence_dim=1)
