"""ONNX Runtime's GroupQueryAttention on the CPU, with its own rotation and KV cache"""

import functools

import numpy as np
import onnxruntime
from onnx import helper

import ropecheck

INPUTS = ("q", "k", "v", "past_k", "past_v", "last", "total", "cos", "sin")
OUTPUTS = ("y", "present_k", "present_v")


@functools.lru_cache(maxsize=256)
def load(dtype: np.dtype, **attributes: int) -> onnxruntime.InferenceSession:
    types = dict.fromkeys(INPUTS + OUTPUTS, helper.np_dtype_to_tensor_dtype(dtype))
    types["last"] = types["total"] = helper.np_dtype_to_tensor_dtype(np.dtype(np.int32))
    values = [helper.make_tensor_value_info(name, type_, None) for name, type_ in types.items()]
    node = helper.make_node(
        "GroupQueryAttention", INPUTS, OUTPUTS, domain="com.microsoft", do_rotary=1, **attributes
    )
    graph = helper.make_graph([node], "attention", values[: len(INPUTS)], values[len(INPUTS) :])
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


@ropecheck.target(
    pairing=["half", "interleaved"], dtypes=["f32", "f16"], precision="f32", strides="dense",
    partial=True, head_dims=[16, 32, 64, 80, 128], rotary_dims=[16, 32, 64, 128], max_batch=1,
    empty="never",  # Known fault: a batch of 0 kills the process.
)  # fmt: skip
class Attention:
    past: list[np.ndarray] | None = None

    def attend(
        self, q: np.ndarray, k: np.ndarray, v: np.ndarray,
        cos_table: np.ndarray, sin_table: np.ndarray, spec: ropecheck.Spec,
    ) -> np.ndarray:  # fmt: skip
        past = self.past or [k.swapaxes(1, 2)[:, :, :0]] * 2
        total = np.array(past[0].shape[2] + q.shape[1], np.int32)
        flat = [x.reshape(*x.shape[:2], x.shape[2] * spec.head_dim) for x in (q, k, v)]
        inputs = [*flat, *past, np.full(len(q), total - 1), total, cos_table, sin_table]
        model = load(
            q.dtype, num_heads=q.shape[2], kv_num_heads=k.shape[2],
            rotary_interleaved=spec.pairing == "interleaved",
        )  # fmt: skip
        y, *self.past = model.run(None, dict(zip(INPUTS, inputs, strict=True)))
        return np.asarray(y).reshape(q.shape)
