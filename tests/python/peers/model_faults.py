"""Tiny transformers models, and mistakes in the positions that they hand to a correct kernel."""

import copy

import torch
import transformers
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

SIZES = {"hidden_size": 64, "intermediate_size": 16, "vocab_size": 32, "pad_token_id": 0}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16}


def tiny(model_type="llama", **settings):
    torch.manual_seed(0)
    settings = SIZES | {"num_hidden_layers": 2, "max_position_embeddings": 8192} | settings
    config = transformers.AutoConfig.for_model(model_type, **settings)
    return transformers.AutoModelForCausalLM.from_config(config)


class Call:
    """What a decoder knows when it works out its positions."""

    def __init__(self, given):
        self.cache = given.get("past_key_values")
        self.seen = int(self.cache.get_seq_length()) if self.cache is not None else 0
        self.steps = torch.arange(given["input_ids"].shape[1])[None]
        self.handed = given.get("position_ids")
        self.right = self.seen + self.steps if self.handed is None else self.handed


def counting(positions_of, model=None):
    model = model or tiny()

    def replace(_, args, given):
        return args, given | {"position_ids": positions_of(Call(given))}

    model.model.register_forward_pre_hook(replace, with_kwargs=True)
    return model


def decode_restarts():
    return counting(lambda call: call.steps if call.seen else call.right)


def padding_counted_in_decode():
    return counting(
        lambda call: call.seen + call.steps if call.seen and is_padded(call) else call.right
    )


def padding_counted_in_the_prefill():
    return counting(lambda call: call.steps if not call.seen and is_padded(call) else call.right)


def is_padded(call):
    return bool((call.right[:, -1] < call.seen + call.steps[0, -1]).any()) and len(call.right) > 1


def decode_one_ahead():
    return counting(lambda call: call.right + (call.steps.shape[1] == 1 and call.seen > 0))


def decode_stalls():
    def positions(call):
        if call.steps.shape[1] > 1 or not call.seen:
            model.last = call.right[:, -1:]
            return call.right
        return model.last

    return counting(positions, model := tiny())


def row_zero_for_all():
    return counting(lambda call: call.right[:1] if call.seen else call.right)


def position_ids_ignored():
    return counting(lambda call: call.seen + call.steps)


def beams_repeated():
    def positions(call):
        if len(call.right) != 6 or not call.seen:
            return call.right
        return call.right[::2].repeat(2, 1)

    return counting(positions)


def window_length_counted():
    def positions(call):
        if call.cache is None or not call.seen or not call.cache.is_sliding[0]:
            return call.right
        return call.cache.layers[0].keys.shape[2] + call.steps

    return counting(positions)


def crop_not_counted():
    def positions(call):
        model.count = model.count + call.steps.shape[1] if call.seen else call.steps.shape[1]
        return call.right + model.count - call.steps.shape[1] - call.seen

    return counting(positions, model := tiny())


def static_capacity_counted():
    def positions(call):
        is_static = isinstance(call.cache, transformers.StaticCache) and call.seen
        return call.right + call.cache.get_max_length() - call.seen if is_static else call.right

    return counting(positions)


def turn_restarts():
    return counting(
        lambda call: call.steps if call.seen and call.steps.shape[1] > 1 else call.right
    )


def starts_at_two():
    return counting(lambda call: call.right + 2)


def attending(rotate_and_store):
    """Llama, with its rotation and its cache's update replaced in each layer."""
    model = tiny()

    def forward(layer, hidden_states, position_embeddings, past_key_values=None, **_):
        def rotate(x, angles=position_embeddings):
            return apply_rotary_pos_emb(x, x, *angles)[0]

        def store(k, v):
            return (
                past_key_values.update(k, v, layer.layer_idx)
                if past_key_values is not None
                else (k, v)
            )

        projections = (layer.q_proj, layer.k_proj, layer.v_proj)
        q, k, v = (
            each(hidden_states).unflatten(-1, (-1, 16)).transpose(1, 2) for each in projections
        )
        q, k, v = rotate_and_store(q, k, v, rotate, store, model.model.rotary_emb)
        y = torch.nn.functional.scaled_dot_product_attention(q, k, v, enable_gqa=True)
        return layer.o_proj(y.transpose(1, 2).flatten(2)), None

    for layer in model.model.layers:
        layer.self_attn.forward = forward.__get__(layer.self_attn)
    return model


def with_its_own_attention():
    return attending(lambda q, k, v, rotate, store, _: (rotate(q), *store(rotate(k), v)))


def v_rotated():
    return attending(lambda q, k, v, rotate, store, _: (rotate(q), *store(rotate(k), rotate(v))))


def k_unrotated():
    return attending(lambda q, k, v, rotate, store, _: (rotate(q), *store(k, v)))


def keys_stored_unrotated():
    def wrong(q, k, v, rotate, store, _):
        keys, values = store(k, v)
        return rotate(q), torch.cat([keys[:, :, : -k.shape[2]], rotate(k)], 2), values

    return attending(wrong)


def stored_keys_rotated_again():
    def wrong(q, k, v, rotate, store, rotary):
        keys, values = store(rotate(k), v)
        old = keys[:, :, : -k.shape[2]]
        again = rotate(old, rotary(old, torch.arange(old.shape[2])[None]))
        return rotate(q), torch.cat([again, rotate(k)], 2), values

    return attending(wrong)


def stored_keys_turned_with_the_new():
    def wrong(q, k, v, rotate, store, rotary):
        keys, values = store(rotate(k), v)
        old = keys[:, :, : -k.shape[2]]
        again = rotate(old, rotary(old, torch.full((1, old.shape[2]), old.shape[2])))
        return rotate(q), torch.cat([again, rotate(k)], 2), values

    return attending(wrong)


def interleave(x):
    return x.unflatten(-1, (2, -1)).transpose(-1, -2).flatten(-2)


def with_interleaved_results():
    return attending(
        lambda q, k, v, rotate, store, _: (interleave(rotate(q)), *store(interleave(rotate(k)), v))
    )


def only_q_reordered():
    return attending(
        lambda q, k, v, rotate, store, _: (interleave(rotate(q)), *store(rotate(k), v))
    )


def latent_attention_not_interleaved():
    ranks = {"q_lora_rank": 16, "kv_lora_rank": 16, "num_key_value_heads": 4}
    model = tiny("deepseek_v3", qk_rope_head_dim=16, qk_nope_head_dim=8, v_head_dim=8, **ranks)
    for layer in model.model.layers:
        layer.self_attn.config = copy.deepcopy(model.config)
        layer.self_attn.config.rope_interleave = False
    return model


def long_frequencies_kept():
    model = tiny(rope_parameters={"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4})
    model.model.rotary_emb.original_max_seq_len = 0
    return model


def rope_in_a_layer_without():
    model = tiny("smollm3", no_rope_layers=[1, 0])
    model.model.layers[1].self_attn.use_rope = True
    return model


def layer_types_exchanged():
    model = tiny("gemma3_text", layer_types=["sliding_attention", "full_attention"])
    rotary = model.model.rotary_emb
    rotary.full_attention_inv_freq = rotary.sliding_attention_inv_freq
    return model


def cast_to_bf16():
    return tiny().to(torch.bfloat16)


def gain_dropped():
    yarn = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 2048}
    model = tiny(rope_parameters=yarn | {"rope_theta": 1e4})
    model.model.rotary_emb.attention_scaling = 1.0
    return model
