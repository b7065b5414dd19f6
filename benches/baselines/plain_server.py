"""The four steps of a run, written the plain way: grpcio, sqlite3 and a commit for each step.

Takes a database and a card, which it stocks as `item-0`. Prints its port. It checks no credential,
and its quotes only by substring.
"""

import hashlib
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from evidenced.v1 import evidence_service_pb2 as api
from evidenced.v1 import evidence_service_pb2_grpc as rpc
from evidenced.v1.claim_pb2 import Claim
from evidenced.v1.conclusion_pb2 import Conclusion
from evidenced.v1.document_pb2 import Document
from evidenced.v1.effect_pb2 import Receipt


class Plain(rpc.EvidenceServiceServicer):
    def __init__(self, path: str, card: str) -> None:
        self.lock = threading.Lock()
        self.database = sqlite3.connect(path, check_same_thread=False)
        self.database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        self.database.executescript(Path(__file__).with_name("schema.sql").read_text())
        with self.database:
            self.database.execute("CREATE TABLE documents (id TEXT PRIMARY KEY, sha256 TEXT, body TEXT)")
            self.database.execute(
                "INSERT INTO documents VALUES ('item-0', ?, ?)", (hashlib.sha256(card.encode()).hexdigest(), card)
            )
            self.database.execute("INSERT INTO stock VALUES ('item-0', 1000000000, 1)")

    def record(self, run: str, event: str) -> None:
        step = "INSERT INTO runs VALUES (?, 1) ON CONFLICT DO UPDATE SET steps = steps + 1 RETURNING steps"
        [(sequence,)] = self.database.execute(step, (run,))
        self.database.execute("INSERT INTO events VALUES (?, ?, ?)", (run, sequence, event))

    def Search(self, request: api.SearchRequest, context: grpc.ServicerContext) -> api.SearchResponse:
        terms = request.query.casefold().split()
        with self.lock, self.database:
            rows = self.database.execute("SELECT id, sha256, body FROM documents").fetchall()
            found = [row for row in rows if all(term in row[2].casefold() for term in terms)]
            self.record(request.run_id, f"searched {request.query}")
        return api.SearchResponse(
            hits=[api.Hit(document=Document(id=id, sha256=sha256), snippet=body[:200]) for id, sha256, body in found]
        )

    def Read(self, request: api.ReadRequest, context: grpc.ServicerContext) -> api.ReadResponse:
        with self.lock, self.database:
            [(id, sha256, body)] = self.database.execute("SELECT * FROM documents WHERE id = ?", (request.document_id,))
            self.record(request.run_id, f"read {id}")
        lines = [(number, line) for number, line in enumerate(body.splitlines(), 1) if line.startswith("- ")]
        facts = [Claim(document_id=id, sha256=sha256, line=number, quote=line, text=line[2:]) for number, line in lines]
        return api.ReadResponse(document=Document(id=id, sha256=sha256), body=body, facts=facts)

    def Reserve(self, request: api.ReserveRequest, context: grpc.ServicerContext) -> api.ReserveResponse:
        take = """UPDATE stock SET available = available - ?1, revision = revision + 1
                  WHERE item_id = ?2 AND available >= ?1 RETURNING *"""
        with self.lock, self.database:
            [(item, remaining, revision)] = self.database.execute(take, (request.quantity, request.item_id))
            self.database.execute(
                "INSERT INTO ledger VALUES (?, ?, ?, ?, ?)",
                (item, revision, -request.quantity, remaining, request.run_id),
            )
            self.record(request.run_id, f"reserved {item}")
        return api.ReserveResponse(receipt=Receipt(id=str(revision), item_id=item, remaining=remaining))

    def Finalize(self, request: api.FinalizeRequest, context: grpc.ServicerContext) -> api.FinalizeResponse:
        item = request.item_id
        with self.lock, self.database:
            events = {
                event
                for (event,) in self.database.execute("SELECT event FROM events WHERE run_id = ?", (request.run_id,))
            }
            [(body,)] = self.database.execute("SELECT body FROM documents WHERE id = ?", (item,))
            accepted = {f"read {item}", f"reserved {item}"} <= events and all(
                claim.quote in body for claim in request.claims
            )
            text = "\n".join([f"Reserved {item}.", *(claim.quote for claim in request.claims)])
            self.record(request.run_id, text if accepted else "refused")
        return api.FinalizeResponse(accepted=accepted, conclusion=Conclusion(text=text))


def main() -> None:
    server = grpc.server(ThreadPoolExecutor(4))
    rpc.add_EvidenceServiceServicer_to_server(Plain(sys.argv[1], Path(sys.argv[2]).read_text()), server)  # type: ignore[abstract]
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
