"""Holds TRL to a script through its tokenizer, its environments and its logits, as `src/step/scripted.ts` holds us."""

import asyncio

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LogitsProcessor, PreTrainedTokenizerFast

# A script's own tokens start at `firstOrdinaryToken`, above these.
CONTROL = ["<pad>", "<unknown>", "<turn>", "<call>", '{"name":"work","arguments":{}}', "</call>", "<end>"]
TURN = CONTROL.index("<turn>")
CALL = list(range(CONTROL.index("<call>"), len(CONTROL)))
REPLY = [CONTROL.index("<end>")]

# The one token of framing is <turn>, which takes the place of a prompt's or a result's last token.
TEMPLATE = (
    "{% for message in messages %}{% if message.role == 'assistant' %}<turn> {{ message.content }} "
    "{% for call in message.tool_calls or [] %}<call> {{ call.function | tojson }} </call> {% endfor %}<end> "
    "{% else %}{{ message.content }} {% endif %}{% endfor %}{% if add_generation_prompt %}<turn>{% endif %}"
)


def make_tokenizer(size: int) -> PreTrainedTokenizerFast:
    """Text is token ids in decimal."""
    words = CONTROL + [str(token) for token in range(len(CONTROL), size)]
    backend = Tokenizer(models.WordLevel({word: token for token, word in enumerate(words)}, unk_token="<unknown>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<end>", padding_side="left", chat_template=TEMPLATE
    )
    calls = {"open": "<call>", "close": "</call>", "content": "json", "repeats": True}
    tokenizer.response_template = {
        "defaults": {"role": "assistant"},
        "start_anchor": "<turn>",
        "fields": {
            "tool_calls": {**calls, "transform": {"type": "function", "function": "{content}"}},
            "content": {"close": "<end>", "content": "text"},
        },
    }
    return tokenizer


def text_of(tokens: list[int]) -> str:
    return " ".join(map(str, tokens[:-1]))


class Director(LogitsProcessor):
    """Leaves sampling free but for the first token, which parts the episodes, and the tokens that end each turn."""

    def begin(self, script: dict) -> None:
        self.script = script
        self.opened = 0

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        script = self.script
        done = input_ids.size(1) - len(script["prompts"][0])
        turn, place = divmod(done, script["sampled"] + len(script["result"]))
        ending = REPLY if turn == script["turns"] - 1 else CALL
        left = script["sampled"] - place
        if done == 0:
            prompts = [prompt[:-1] + [TURN] for prompt in script["prompts"]]
            assert input_ids.tolist() == prompts, "The prompts are not the script's."
            forced = len(CONTROL) + torch.arange(len(scores))
        elif left <= len(ending):
            forced = torch.full((len(scores),), ending[-left])
        else:
            scores[:, : len(CONTROL)] = -torch.inf
            return scores
        return torch.full_like(scores, -torch.inf).scatter_(1, forced[:, None].to(scores.device), 0)


class Episode:
    def __init__(self, director: Director) -> None:
        self._director = director

    def reset(self, **_) -> str:
        self._script, self._index = self._director.script, self._director.opened
        self._director.opened += 1
        self._delays = iter(self._script["delays"][self._index])
        return text_of(self._script["prompts"][self._index])

    # TRL runs the async tools of a group together, and the others one by one.
    async def work(self) -> str:
        """Work."""
        await asyncio.sleep(next(self._delays))
        return text_of(self._script["result"])
