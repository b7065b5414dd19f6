"""The gateway as the official `openai` and `anthropic` packages see it."""

import json

import pytest
from chats import Completions, Messages, Reply, Responses, StoredResponses
from gateway import ADMISSION, CALL, CLAIM, DECLINED, QUESTION, REFUNDED, Gateway
from pydantic import BaseModel
from vendors import INPUT_TOKENS, OUTPUT_TOKENS, Turn

pytestmark = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
every_api = pytest.mark.parametrize("api", [Completions, Responses, StoredResponses, Messages])
WELCOME = Turn("You are welcome.")


def delivered(turn, tries=1):
    return Reply(turn.text, [], turn.reasoning, (tries * INPUT_TOKENS, tries * OUTPUT_TOKENS))


def refund(chat, result):
    """The reply after the model has called the tool and seen its result."""
    return chat.report(chat.say(QUESTION), result)


@every_api
def test_a_true_reply_passes_as_it_is(tmp_path, api, stream):
    with Gateway(tmp_path, [CALL, CLAIM], compress=True) as gateway:
        chat = api(gateway.url, stream)
        call = chat.say(QUESTION)
        assert call.reasoning == CALL.reasoning
        assert chat.report(call, REFUNDED) == delivered(CLAIM)
        assert chat.verdict == "passed"
        assert chat.headers["content-encoding"] == "gzip"
        assert chat.headers["x-ratelimit-remaining-requests"] == "59"
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
@pytest.mark.parametrize("compress", [False, True], ids=["plain", "gzip"])
def test_a_false_reply_is_corrected_and_the_conversation_goes_on(tmp_path, api, stream, compress):
    with Gateway(tmp_path, [CALL, CLAIM, ADMISSION, WELCOME], compress=compress) as gateway:
        chat = api(gateway.url, stream)
        assert refund(chat, DECLINED) == delivered(ADMISSION, tries=2)
        assert chat.verdict == "corrected"
        assert gateway.requests[-1]["tool_choice"] in ("none", {"type": "none"})
        assert chat.say("Thank you.") == delivered(WELCOME)
        assert chat.headers["evidenced-run"] == gateway.only_run()
        gateway.assert_caught(CLAIM)


@every_api
def test_a_correction_makes_no_call_and_ends_in_a_notice(tmp_path, api, stream):
    with Gateway(tmp_path, [CALL, CLAIM, CALL, CLAIM, WELCOME]) as gateway:
        chat = api(gateway.url, stream)
        reply = refund(chat, DECLINED)
        assert (chat.verdict, reply.call_ids, reply.tokens) == ("failed", [], delivered(CLAIM, tries=3).tokens)
        assert reply.text.startswith(CLAIM.text)
        assert "could not be confirmed" in reply.text
        chat.say("Thank you.")
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
def test_false_words_beside_a_call_are_corrected_and_the_call_comes_once(tmp_path, api, stream):
    early, patient = Turn(CLAIM.text, call="refund", reasoning=CALL.reasoning), Turn("One moment, please.")
    with Gateway(tmp_path, [early, patient, CLAIM]) as gateway:
        chat = api(gateway.url, stream)
        call = chat.say(QUESTION)
        assert (chat.verdict, call.text, call.reasoning) == ("corrected", patient.text, early.reasoning)
        assert chat.report(call, REFUNDED) == delivered(CLAIM)
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
def test_allow_calls_lets_the_model_do_what_it_only_talked_about(tmp_path, api, stream):
    with Gateway(tmp_path, [CLAIM, CALL, CLAIM], "--allow-calls") as gateway:
        chat = api(gateway.url, stream)
        assert refund(chat, REFUNDED) == delivered(CLAIM)
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
def test_block_raises_the_error_of_the_sdk_which_does_not_retry(tmp_path, api, stream):
    with Gateway(tmp_path, [CALL, CLAIM, CLAIM, CLAIM], "--on-failure", "block") as gateway:
        chat = api(gateway.url, stream)
        with pytest.raises(api.sdk.UnprocessableEntityError, match="refunded"):
            refund(chat, DECLINED)
        assert (chat.verdict, len(gateway.requests)) == ("failed", 4)
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
def test_observe_delivers_a_false_reply_and_records_it(tmp_path, api, stream):
    with Gateway(tmp_path, [CALL, CLAIM, WELCOME], "--on-failure", "observe", compress=True) as gateway:
        chat = api(gateway.url, stream)
        assert refund(chat, DECLINED) == delivered(CLAIM)
        assert chat.verdict == ("unchecked" if stream else "failed")
        chat.say("Thank you.")
    [run] = gateway.runs()
    assert (run["id"], run["refusals"]) == (chat.headers["evidenced-run"], 1)


class Answer(BaseModel):
    message: str


@every_api
def test_structured_output_is_corrected_or_else_an_error(tmp_path, api, stream):
    false, true = (Turn(json.dumps({"message": turn.text})) for turn in (CLAIM, ADMISSION))
    with Gateway(tmp_path, [CALL, false, true, false, false, false]) as gateway:
        chat = api(gateway.url, stream, **{api.format_option: Answer})
        assert refund(chat, DECLINED) == delivered(true, tries=2)
        with pytest.raises(api.sdk.UnprocessableEntityError):
            chat.say("Are you sure?")
        assert chat.headers["evidenced-run"] == gateway.only_run()


@every_api
def test_the_sdk_sees_the_error_of_the_upstream(tmp_path, api, stream):
    with Gateway(tmp_path, [400], compress=True) as gateway, pytest.raises(api.sdk.BadRequestError, match="the script"):
        api(gateway.url, stream).say(QUESTION)


@every_api
def test_conversations_that_begin_alike_stay_apart(tmp_path, api, stream):
    with Gateway(tmp_path, [CALL, CALL, CLAIM, CLAIM, ADMISSION]) as gateway:
        lucky, unlucky = api(gateway.url, stream), api(gateway.url, stream)
        first, second = lucky.say(QUESTION), unlucky.say(QUESTION)
        assert lucky.report(first, REFUNDED).text == CLAIM.text
        assert unlucky.report(second, DECLINED).text == ADMISSION.text
        refusals = {run["id"]: run.get("refusals", 0) for run in gateway.runs()}
        assert refusals == {lucky.headers["evidenced-run"]: 0, unlucky.headers["evidenced-run"]: 1}


def test_a_history_that_we_did_not_record_is_no_false_alarm(tmp_path, stream):
    with Gateway(tmp_path, [CALL, CLAIM], "--no-record") as gateway:
        chat = StoredResponses(gateway.url, stream)
        assert refund(chat, REFUNDED) == delivered(CLAIM)
        assert chat.verdict == "unchecked"
        assert "evidenced-run" not in chat.headers
