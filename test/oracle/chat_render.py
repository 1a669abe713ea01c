"""Text and token ids from tokenizers import Tokenizer
from transformers for conversations. Each case is JSON text, so that 1.0 stays a float."""

import json
import sys

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

request = json.load(sys.stdin)
# AutoTokenizer may put its class's own pre-tokenizer in place of the file's.
tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(request["tokenizer"]), **request["special_tokens"])


def render(case):
    text = tokenizer.apply_chat_template(**json.loads(case), tokenize=False)
    return {"text": text, "ids": tokenizer.encode(text, add_special_tokens=False)}


json.dump([render(case) for case in request["cases"]], sys.stdout)
