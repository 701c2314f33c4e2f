"""A bot with no library and no proofs, on unary calls. Its argument names the one thing that it gets wrong."""

import os
import random
import sys
import time

import grpc

from referee.v1 import referee_pb2 as pb
from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee.v1.table_pb2 import Move

flaw = sys.argv[1]
token = os.environ["REFEREE_TOKEN"]
stub = RefereeServiceStub(grpc.insecure_channel(os.environ["REFEREE_ADDRESS"], [("grpc.enable_http_proxy", 0)]))


def call(method, request):
    while True:
        try:
            return method(request)
        except grpc.RpcError as error:
            if flaw == "hides_errors":
                sys.exit(0)
            if flaw == "never_retries" or error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            time.sleep(0.05)


call(stub.TakeSeat, pb.TakeSeatRequest(token=token))
while not (update := call(stub.GetUpdate, pb.GetUpdateRequest(token=token, wait_ms=5000)).update).HasField("result"):
    if flaw == "crashes":
        sys.exit("I give up.\x1b[2J")
    if update.HasField("decision") and flaw != "never_moves":
        move = Move(index=random.randrange(999, 10**6) if flaw == "illegal_moves" else len(update.decision.moves) - 1)
        if flaw == "bad_picks":
            move.picks.append(random.randrange(10**6))
        elif (choice := update.decision.moves[-1].choice).param:
            move.picks.extend(random.sample(list(range(len(choice.candidates))) * choice.repeats, choice.min))
        submit = pb.SubmitMoveRequest(token=token, decision_id=update.decision.id, move=move)
        if not call(stub.SubmitMove, submit).verdict.accepted and flaw == "panics_when_refused":
            sys.exit("Refused.")
    elif update.HasField("decision"):
        time.sleep(0.1)
sys.exit(3 if flaw == "wrong_status" else 0)
