"""`audit` on correct models, on the ways to name one, and on what it cannot judge."""

import copy
import json
from pathlib import Path

import pytest
import torch
import transformers
from audit_every_type import audit_type
from model_faults import counting, tiny, with_interleaved_results

import ropecheck

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DYNAMIC = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
LONGROPE = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 64}
LONGROPE |= {"short_factor": [1.5] * 8, "long_factor": [4.0] * 8}
# Latent attention, hybrids, layers without RoPE, partial heads, YaRN, and attention of their own.
MODEL_TYPES = """
    cohere2 deepseek_v3 falcon gemma3_text glm4 gpt_oss gptj lfm2 llama4_text ministral3 nanochat
    qwen3_5_text
""".split()  # noqa: SIM905


def statuses(result):
    return {each["name"]: each["status"] for each in result["properties"]}


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_a_model_type_passes(model_type, tmp_path):
    result = audit_type(model_type, tmp_path, "quick")
    assert list(statuses(result).values()).count("passed") >= 10


@pytest.mark.parametrize("parameters", [DYNAMIC, LONGROPE])
def test_a_threshold_is_crossed(parameters):
    result = ropecheck.audit(tiny(rope_parameters=parameters), seed=1)
    assert set(statuses(result).values()) == {"passed"}


def test_a_long_call_before_the_audit_is_no_alarm():
    model = tiny(rope_parameters=DYNAMIC)
    model(torch.zeros(1, 1, dtype=int), position_ids=torch.tensor([[50000]]))
    assert (
        ropecheck.audit(model, seed=1, only=["threshold", "far-positions"])["verdict"] == "passed"
    )


def test_results_may_reach_attention_in_another_order():
    assert not ropecheck.audit(with_interleaved_results(), only="far-positions")["rests_on"]


def test_a_layer_is_known_by_its_projections_and_a_forward_by_its_base():
    class Wrapped(transformers.LlamaForCausalLM):
        def forward(self, *args, **kwargs):
            return super().forward(*args, **kwargs)

    model = tiny()
    model.__class__ = Wrapped
    layer = model.model.layers[1].self_attn
    layer.__class__ = type("Mixer", (type(layer),), {})
    layer.register_forward_pre_hook(
        lambda _, args, given: (
            args,
            given | {"position_embeddings": given["position_embeddings"][::-1]},
        ),
        with_kwargs=True,
    )
    with pytest.raises(AssertionError, match=r"layers\.1\.self_attn"):
        ropecheck.audit(model, only="packed")


def test_what_the_probe_hides_is_stated():
    model = tiny("hunyuan_v1_dense")
    assert not ropecheck.audit(model, only="far-positions")["rests_on"]
    model.model.layers[0].self_attn.key_layernorm.weight.data.normal_()
    assert ropecheck.audit(torch.nn.Sequential(model), only="far-positions")["rests_on"] == [
        "the model alone, without the Sequential around it",
        "a norm after the rotation that is not judged",
    ]


def test_the_end_of_the_context_is_reached_in_few_tokens():
    total = ropecheck.audit(tiny(max_position_embeddings=10**6), level="quick")["total"]
    assert total["farthest_position_judged"] == 10**6 - 1 and total["most_tokens"] <= 32


def test_a_model_is_judged_by_the_config_that_it_is_given():
    model = tiny()
    other = model.config.to_dict() | {
        "rope_parameters": {"rope_type": "default", "rope_theta": 5e5}
    }
    with pytest.raises(AssertionError, match="base is 10000, expected 500000"):
        ropecheck.audit(model, other, only="prefill")


def state_of(model):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return (id(value), value.tolist()) if isinstance(value, torch.Tensor) else id(value)

    return [plain(vars(module)) for module in model.modules()], copy.deepcopy(model.config)


@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, ZeroDivisionError])
def test_the_model_is_left_as_it_was(ending):
    def positions(call):
        if ending and call.right.max() > 8192:
            raise ending
        return call.right

    model = counting(positions, tiny(rope_parameters=DYNAMIC)).train()
    before, attention = state_of(model), torch.nn.functional.scaled_dot_product_attention
    random_state = torch.get_rng_state()
    if ending is KeyboardInterrupt:
        with pytest.raises(KeyboardInterrupt):
            ropecheck.audit(model, level="quick", seed=1)
    else:
        result = ropecheck.audit(model, level="quick", seed=1)
        assert bool(result["total"]["declined"]) == bool(ending)
    assert state_of(model) == before and torch.equal(torch.get_rng_state(), random_state)
    assert torch.nn.functional.scaled_dot_product_attention is attention


def test_a_compiled_model_is_run_eagerly_and_the_verdict_says_so():
    result = ropecheck.audit(torch.compile(tiny()), only="prefill")
    assert "compiled code that was run eagerly" in result["rests_on"]


def test_a_layer_that_cannot_be_watched_is_no_pass():
    model = tiny()
    model.model.layers[1].self_attn.forward = lambda hidden_states, **_: (hidden_states, None)
    with pytest.raises(ropecheck.CouldNotJudge, match=r"layers\.1\.self_attn cannot be judged"):
        ropecheck.audit(model, only="prefill")
    model = tiny()
    model.model.layers[0].self_attn.q_proj.weight.data.zero_()
    with pytest.raises(ropecheck.CouldNotJudge, match="no rotation would show"):
        ropecheck.audit(model, only="prefill")
    with pytest.raises(ropecheck.CouldNotJudge, match="no transformers model"):
        ropecheck.audit(torch.nn.Linear(1, 1))


def test_the_command_takes_a_folder_and_its_finding_replays(command):
    tiny("gemma3_text", layer_types=["full_attention"] * 2).save_pretrained("m")
    config = json.loads(Path("m/config.json").read_text())
    del config["rope_parameters"]
    Path("m/config.json").write_text(
        json.dumps(config | {"rope_scaling": {"type": "linear", "factor": 8}})
    )
    done = command("audit", "m", "--dtype", "bf16", "--only", "prefill", "--junit", "out.xml")
    assert done.returncode == 1 and "linear schedule is ignored" in Path("out.xml").read_text(), (
        done
    )
    [line] = [line for line in done.stdout.splitlines() if line.startswith("  replay: ")]
    assert line.endswith("m --dtype bf16") and command(*line.split()[2:]).returncode == 1


def test_remote_code_runs_only_under_its_flag(command):
    Path("m").mkdir()
    Path("m/code.py").write_text("open('ran', 'w')")
    Path("m/config.json").write_text(
        json.dumps({"model_type": "novel", "auto_map": {"AutoConfig": "code.C"}})
    )
    done = command("audit", "m")
    assert (
        done.returncode == 2 and "--trust-remote-code" in done.stderr and not Path("ran").exists()
    )


def test_a_large_architecture_is_built_tiny():
    sizes = {"hidden_size": 8192, "num_attention_heads": 64, "num_hidden_layers": 80}
    transformers.LlamaConfig(**sizes, intermediate_size=28672).save_pretrained("m")
    assert "a few tiny random layers" in ropecheck.audit("m", level="quick")["rests_on"]


def smol(dtype=torch.float32):
    return transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_real_weights_pass(dtype):
    result = ropecheck.audit(
        smol(dtype), level="quick", only=["prefill", "generate", "far-positions"]
    )
    assert result["total"]["judged"] == 6 and result["total"]["farthest_position_judged"] == 8191


def test_real_weights_fail_after_a_cast():
    with pytest.raises(
        AssertionError, match=r"frequencies are rounded to bf16\n.*load the model with"
    ):
        ropecheck.audit(smol().to(torch.bfloat16), only="far-positions", seed=1)


def test_ligers_patch_passes_under_emulation(command):
    Path("patched.py").write_text(f"""
import torch, transformers
from liger_kernel.transformers import apply_liger_kernel_to_llama

def make():
    apply_liger_kernel_to_llama(rms_norm=False, swiglu=False, fused_linear_cross_entropy=False)
    return transformers.AutoModelForCausalLM.from_pretrained("{SMOL}", dtype=torch.float32).cuda()
""")
    options = ["--level", "quick", "--only", "generate", "--json", "-"]
    done = command("audit", "patched.py:make", "--emulate", *options)
    assert done.returncode == 0 and json.loads(done.stdout)["total"]["emulated_launches"] > 100, (
        done
    )
