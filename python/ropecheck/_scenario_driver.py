"""Calls a transformers model as a scenario says. harness/cases/scenario.hpp defines those."""

import copy
import inspect
from typing import Any

import torch
from transformers import DynamicCache, GenerationConfig

_ATTENDING = ("full_attention", "sliding_attention", "chunked_attention")


def _parameters(model_class: type) -> set[str]:
    """A subclass whose `forward` takes `**kwargs` hands them to its base's."""
    names: set[str] = set()
    for each in model_class.__mro__:
        if "forward" in vars(each):
            parameters = inspect.signature(vars(each)["forward"]).parameters
            names.update(parameters)
            if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
                break
    return names


class ScenarioDriver:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._config = model.config.get_text_config()
        self._takes = _parameters(type(model))
        # Some models count only the tokens that are no padding.
        self._padding_id = getattr(self._config, "pad_token_id", None)
        self._token_id = 11 if self._padding_id == 10 else 10

    def abilities(self) -> dict[str, bool]:
        """It calls the model."""
        return {
            "generates": bool(self._model.can_generate()),
            "has_cache": self._forward({"cache": "dynamic"}, 2, 2, None, None) is not None,
            "takes_positions": "position_ids" in self._takes,
        }

    def run(self, scenario: dict[str, Any], position_ids: list[Any]) -> None:
        if "earlier_length" in scenario:
            self._forward({}, 2, 2, [[0, scenario["earlier_length"] - 1]], None)
        cache = self._sliding_cache(scenario["window"]) if "window" in scenario else None
        ids, seen = iter(position_ids), 0
        for step in scenario["steps"]:
            if step["action"] == "crop":
                assert cache is not None
                cache.crop(-step["tokens"])
                seen -= step["tokens"]
                continue
            seen += step["tokens"]
            if step["action"] == "generate":
                cache = self._generate(scenario, seen, step.get("decodes", 0), cache)
            else:
                cache = self._forward(scenario, seen, step["tokens"], next(ids, None), cache)
            seen += step.get("decodes", 0)

    def _inputs(self, scenario: dict[str, Any], slots: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The ids and the mask of all the slots so far."""
        padding = torch.tensor(scenario.get("padding", [0]))
        mask = (torch.arange(slots) >= padding[:, None]).long().to(self._model.device)
        return torch.where(mask == 1, self._token_id, max(self._padding_id or 0, 0)), mask

    def _forward(
        self, scenario: dict[str, Any], slots: int, tokens: int, positions: Any, cache: Any
    ) -> Any:
        ids, mask = self._inputs(scenario, slots)
        wanted = {"use_cache": "cache" in scenario, "past_key_values": cache, "logits_to_keep": 1}
        # Packed sequences are told apart only where there is no mask.
        wanted["attention_mask"] = None if "lengths" in scenario else mask
        wanted["position_ids"] = positions and torch.tensor(positions).to(ids.device)
        given = {key: value for key, value in wanted.items() if key in self._takes}
        output = self._model(input_ids=ids[:, -tokens:], **given)
        return getattr(output, "past_key_values", None)

    def _generate(self, scenario: dict[str, Any], slots: int, decodes: int, cache: Any) -> Any:
        ids, mask = self._inputs(scenario, slots)
        # The model's own settings may end it early, sample, or choose another cache.
        self._model.generation_config = GenerationConfig(
            max_new_tokens=decodes + 1,
            num_beams=scenario.get("beams", 1),
            cache_implementation="static" if scenario["cache"] == "static" else None,
            pad_token_id=max(self._padding_id or 0, 0),
            use_cache=True,
            disable_compile=True,
            return_dict_in_generate=True,
        )
        given = {} if cache is None else {"past_key_values": cache}
        return self._model.generate(input_ids=ids, attention_mask=mask, **given).past_key_values

    def _sliding_cache(self, window: int) -> Any:
        """A real model's window is too long to fill, and many models have none."""
        config = copy.deepcopy(self._config)
        types = getattr(config, "layer_types", None) or _ATTENDING[:1] * config.num_hidden_layers
        if "sliding_attention" not in types:
            sliding = ["sliding_attention" if each in _ATTENDING else each for each in types]
            vars(config)["layer_types"] = sliding
        vars(config)["sliding_window"] = window
        return DynamicCache(config=config)
