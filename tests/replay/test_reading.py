import codecs
import copy
import gzip
import json
import random
import shutil
import subprocess

import pytest

from referee.replay import audit_log
from referee.replay.reading import parse_object, records_in
from referee.replay.records import LINE_BYTES, LINE_CONTAINERS, LOG_BYTES, LOG_LINES, NESTING, LogError
from tests.replay.matches import ORGANISER, as_log, eventful, first_of, forged, records_of, seated

SAVED_AS = {
    "CRLF": lambda log: log.replace(b"\n", b"\r\n"),
    "CR": lambda log: log.replace(b"\n", b"\r"),
    "byte-order mark": lambda log: codecs.BOM_UTF8 + log,
    "blank lines": lambda log: b"\n" + log.replace(b"\n", b"\n \t\n\n"),
    "no final newline": bytes.rstrip,
    "UTF-16": lambda log: log.decode().encode("utf-16"),
    "UTF-16 with no mark": lambda log: log.decode().encode("utf-16-be"),
    "UTF-32": lambda log: log.decode().encode("utf-32"),
    "gzip": gzip.compress,
    "sorted, spaced and escaped": lambda log: "\n".join(
        json.dumps(one, sort_keys=True) for one in records_of(log)
    ).encode(),
}


def good_and_bad():
    log = seated(names=("騎士\u2028😀", "\x7f\x85\\")).play().log
    return log, log.replace(b'on_points","pay', b'on_merit","pay')


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_log_saved_another_way_gets_the_same_verdict(way):
    for log, valid in zip(good_and_bad(), (True, False), strict=True):
        verdict = audit_log(SAVED_AS[way](log))
        assert (verdict.valid, verdict.checks) == (valid, audit_log(log).checks)


@pytest.mark.parametrize("flags", ["-c", "-cS", "-ca"])
def test_a_log_passed_through_jq_gets_the_same_verdict(flags):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    for log in good_and_bad():
        assert audit_log(subprocess.check_output(["jq", flags, "."], input=log)).checks == audit_log(log).checks


def test_a_round_number_in_exponent_form_is_the_same_number():
    assert json.dumps(parse_object(b'{"n":1e+15}')) == '{"n": 1000000000000000}'


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type":"move"', "not JSON at column 15"),
        (b"{", "jq -c"),
        (b"[1]", "not a JSON object"),
        (b'{"seat":0,"a":1,"seat":1}', 'the key "seat" is there twice'),
        (b'{"n":0.5}', "not a whole number"),
        (b'{"n":[{"m":[0.5]}]}', "not a whole number"),
        (b'{"n":NaN}', "not a whole number"),
        (b'{"n":1e999}', "not a whole number"),
        (b'{"n":9007199254740992}', "not below 2^53"),
        (b'{"n":1e300}', "not below 2^53"),
        (b'{"n":' + b"9" * 5000 + b"}", "too many digits"),
        (b'{"n":"\\ud800"}', "surrogate"),
        (b'{"n":"\xe9"}', "not UTF-8"),
        (b'{"n":' + b"[" * 32 + b"]" * 32 + b"}", "nested more than 32"),
        (b"[" * 10**5, "nested more than 32"),
        (b'{"n":"\\"","m":[' + b"[]," * 200_000 + b"0]}", "more than 200,000 lists"),
        (b'{"type":"\\"' + b"[" * 300_000 + b'"}', "not a record"),
        (b" " * LINE_BYTES + b"{}", "longer than 8 MiB"),
        (b'{"type":"gift"}', 'its `type` is "gift"'),
        (b'{"type":"seal"}', "lacks `signature`"),
        (b'{"type":"start","time":"","hash":"' + b"0" * 64 + b'","note":1}', 'unknown field "note"'),
        (b'{"type":"reveal","seat":true}', "`seat` of the reveal record must be a whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_line_is_named_with_its_cause(line, cause):
    lines = eventful().log.splitlines()
    verdict = audit_log(b"\n".join([*lines[:4], line, *lines[5:]]))
    assert verdict.first_problem[0] == "well_formed"
    assert verdict.first_problem[1].line == 5
    assert cause in verdict.first_problem[1].message
    assert "passed" not in verdict.checks.values()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (bytes, "empty"),
        (lambda: bytes(LOG_BYTES + 1), "larger than 64 MiB"),
        (lambda: b"\n" * (LOG_LINES + 1), "more than 1,000,000 lines"),
        (lambda: gzip.compress(bytes(2**20)) * 20_000, "larger than 64 MiB"),
        (lambda: gzip.compress(eventful().log)[:-20], "gzip file is damaged"),
        (lambda: eventful().log.decode().encode("utf-16")[:-1], "begins as UTF-16"),
        (lambda: eventful().log.replace(b'"format":1', b'"format":2'), "has format 2"),
    ],
)
def test_a_file_that_cannot_be_a_log_is_refused_with_its_cause(make, cause):
    assert cause in audit_log(make()).problems["well_formed"].message


@pytest.mark.parametrize(
    ("limit", "make"),
    [
        (LOG_BYTES, lambda n: (b" " * 1023 + b"\n") * (n // 1024) + b" " * (n % 1024)),
        (LOG_LINES, lambda n: b"\n" * (n - 1) + b"{}"),
        (LOG_LINES, lambda n: b"\r\n" * n),
        (LOG_LINES, lambda n: b"\n" * 9 + b"\r" * (n - 9)),
        (LINE_BYTES, lambda n: b"{}".ljust(n) + b"\r\n"),
        (LINE_BYTES, lambda n: b" " * n),
        (LINE_CONTAINERS, lambda n: b'{"a":[' + b"[]," * (n - 2) + b'"["]}'),
        (NESTING, lambda n: b'{"a":' * n + b"0" + b"}" * n),
        (2**53 - 1, lambda n: b'{"a":-%d}' % n),
    ],
)
def test_a_log_may_reach_each_limit_and_not_pass_it(limit, make):
    list(records_in(make(limit)))
    with pytest.raises(LogError):
        list(records_in(make(limit + 1)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"language": 99}, "version 99 of the language"),
        ({"seats": 3}, "seats 3"),
        ({"options": {"rounds": 99}}, "rounds"),
        ({"options": {}}, "options {}"),
        ({"options": {"rounds": "3"}}, "options"),
    ],
)
def test_a_header_must_fit_its_rules(change, cause):
    records = records_of(eventful().log)
    first_of(records, "header").update(change)
    assert cause in audit_log(forged(records)).problems["moves_legal"].message


@pytest.mark.slow
def test_a_log_with_damaged_bytes_is_never_valid_and_never_a_crash():
    rng, log = random.Random(5), eventful().log
    for _ in range(600):
        start = rng.randrange(len(log))
        patch = rng.choice([b"", rng.randbytes(2), b'"', b"[", b"-", b"null", log[rng.randrange(len(log)) :][:40]])
        damaged = log[:start] + patch + log[start + rng.randrange(1, 9) :]
        assert not audit_log(damaged).valid or records_of(damaged) == records_of(log)


@pytest.mark.slow
def test_a_well_signed_log_of_nonsense_is_never_a_crash():
    rng, records = random.Random(6), records_of(eventful().log)
    odd = [
        None,
        True,
        -1,
        0,
        1,
        2**40,
        "",
        "imp#1",
        "main",
        "0" * 64,
        [],
        [[]],
        [None],
        {},
        {"card": None},
        {"seat": 0},
    ]
    refused = 0
    for _ in range(600):
        edited = copy.deepcopy(records)
        holder = rng.choice(edited)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.8):
                break
            holder = holder[key]
        holder[key] = rng.choice(odd)
        verdict = audit_log(forged(edited, ORGANISER))
        refused += not verdict.valid
        assert verdict.valid or verdict.problems
        assert not audit_log(as_log(edited)).valid or edited == records
    assert refused > 300
