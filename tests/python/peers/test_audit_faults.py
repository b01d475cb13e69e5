"""An audit names what is wrong with a model's bookkeeping."""

import re

import model_faults
import pytest

import ropecheck

CAUSES = {
    "decode_restarts": r"in decode, row 0 is 1 position behind: positions start again from 0",
    "padding_counted_in_decode": r"in decode, row . is . positions? ahead: its padding is counted",
    "padding_counted_in_the_prefill": r"behind: its padding was counted in the prefill",
    "decode_one_ahead": r"in decode, row 0 is 1 position ahead, as is every token of the call",
    "decode_stalls": r"in decode, row 0 is 1 position behind: the position does not advance",
    "row_zero_for_all": r"in decode, .*: every row gets the positions of row 0",
    "position_ids_ignored": r"position_ids are ignored, and the slots are counted",
    "beams_repeated": r"in decode, .*: the beams get the positions of other prompts",
    "window_length_counted": r"positions count the tokens that the window holds",
    "crop_not_counted": r"after the crop, .*: the tokens that were cropped are still counted",
    "static_capacity_counted": r"in decode, .*: positions begin at the static cache's capacity",
    "turn_restarts": r"positions start again from 0",
    "v_rotated": r"V is rotated, as q and k are",
    "k_unrotated": r"k is not rotated",
    "keys_stored_unrotated": r"keys are stored before they are rotated",
    "stored_keys_rotated_again": r"stored keys are rotated again",
    "stored_keys_turned_with_the_new": r"rotated again, by the new token's position",
    "only_q_reordered": r"the channels of q and of k are reordered differently",
    "latent_attention_not_interleaved": r"pairs are half, declared interleaved",
    "long_frequencies_kept": r"the frequencies of an earlier, longer call are kept",
    "rope_in_a_layer_without": r"the layer is rotated, and the config gives it no RoPE",
    "layer_types_exchanged": r"full_attention layer is rotated as the sliding_attention layers",
    "cast_to_bf16": r"frequencies are rounded to bf16",
    "gain_dropped": r"gain",
}


@pytest.mark.parametrize("fault", CAUSES)
def test_the_fault_is_caught_with_its_cause_and_replays(fault, tmp_path):
    model = getattr(model_faults, fault)()
    with pytest.raises(AssertionError) as failure:
        ropecheck.audit(model, seed=1, verbose=True)
    text = str(failure.value)
    first = re.search(
        r"layer model\.layers\.\d\.self_attn: .*?  cause: (.*?)\n.*?replay\('(.*?)'", text, re.S
    )
    assert first and re.search(CAUSES[fault], first[1]), text
    with pytest.raises(AssertionError, match="FAIL"):
        ropecheck.replay(first[2], model)


def test_a_scenario_that_failed_passes_on_a_correct_model():
    with pytest.raises(AssertionError) as failure:
        ropecheck.audit(model_faults.decode_restarts(), seed=1, only="generate")
    assert "batch 1, dynamic cache: generate from 1 token, and decode 1" in str(failure.value)
    ropecheck.replay(re.search(r"replay\('(.*?)'", str(failure.value))[1], model_faults.tiny())


def test_a_shift_of_a_whole_sequence_is_only_a_note():
    result = ropecheck.audit(model_faults.starts_at_two(), seed=1, level="quick")
    assert result["verdict"] == "passed" and "prefill (+2)" in result["notes"][0]
    assert not ropecheck.audit(model_faults.with_its_own_attention(), seed=1, level="quick")[
        "notes"
    ]
