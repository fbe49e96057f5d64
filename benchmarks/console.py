"""The console at 10,000 synthetic people and 1,000,000 events, beside a running door.

python benchmarks/console.py
"""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from itertools import cycle

import httpx2
import numpy as np
from PIL import Image
from terminal import MEMBER, door, hand, hand_to_relay, megabytes

from edge_runtime.operations.accounts import add_admin
from edge_runtime.store.accounts import Accounts
from edge_runtime.store.database import Database

PEOPLE, EVENTS, CLIENTS, PRESENTATIONS = 10_000, 1_000_000, 10, 200
LOGIN = {"name": "manager", "password": "a fine password"}


def furnish(site):
    """Events of the last 200 days. Gives someone's ID."""
    with closing(Database(site.home, create=False)) as database, database.transaction():
        add_admin(Accounts(database), **LOGIN)
        database.execute(
            "INSERT OR IGNORE INTO memberships SELECT people.id, groups.id FROM people, groups"
        )
        database.execute("DELETE FROM events")
        database.execute("DELETE FROM event_days")
        database.execute(
            f"""WITH RECURSIVE counter(n) AS
                    (SELECT 0 UNION ALL SELECT n + 1 FROM counter LIMIT {EVENTS})
                INSERT INTO events (time, kind, person_id, reason, uuid)
                SELECT strftime('%Y-%m-%dT%H:%M:%fZ', julianday() - 200 + 200.0 * n / {EVENTS}),
                    CASE n % 20 WHEN 0 THEN 'refused' ELSE iif(n % 2, 'granted', 'unlocked') END,
                    (SELECT id FROM people WHERE rowid = 1 + n * 7919 % {PEOPLE}), 'palm',
                    hex(randomblob(18))
                FROM counter"""
        )
        return database.execute("SELECT id FROM people WHERE rowid = 21")[0][0]


def pages(who):
    long_ago = time.strftime("%F", time.gmtime(time.time() - 150 * 86400))
    return [
        *("/", "/people", "/people?offset=9950", "/people?search=synthetic-77", f"/people/{who}"),
        *("/enrol", "/access", "/setup", "/events", "/events?before=1000", "/events?kind=duress"),
        *("/events?kind=refused", f"/events?person={who}&kind=refused"),
        *(f"/events?since={long_ago}", f"/events?since={long_ago}&until={long_ago}&kind=refused"),
    ]


def logged_in(url):
    client = httpx2.Client(base_url=url, timeout=120, trust_env=False)
    client.post("/login", data=LOGIN)
    client.headers["X-CSRF-Token"] = client.get("/").text.split('data-csrf="')[1].split('"')[0]
    return closing(client)


def keep_busy(url, who):
    """Ten clients that never pause, and the preview. They stand for other machines, so give way."""
    os.nice(19)

    def browse(paths, rest):
        with logged_in(url) as client:
            for path in cycle(paths):
                client.get(path).raise_for_status()
                print(flush=True)
                time.sleep(rest)

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        jobs = [pool.submit(browse, pages(who), 0) for _ in range(CLIENTS)]
        for job in [pool.submit(browse, ["/api/camera"], 0.1), *jobs]:
            job.result()


def main():
    with door(palms=PEOPLE) as site:
        who = furnish(site)
        site.start()
        url = f"http://127.0.0.1:{site.settings['console']['port']}"
        with logged_in(url) as client:
            for path in pages(who):
                times = [
                    1000 * client.get(path).raise_for_status().elapsed.total_seconds()
                    for _ in range(20)
                ]
                middle, shown = statistics.median(times), path.replace(who, "ID")
                print(f"{middle:5.1f} ms, slowest {max(times):5.1f}: {shown}")

        quiet = hand_to_relay(site, PRESENTATIONS)
        with (site.folder / "requests").open("w") as log:
            began = time.monotonic()
            clients = subprocess.Popen([sys.executable, __file__, url, who], stdout=log)
            busy = hand_to_relay(site, PRESENTATIONS)
            rate = (site.folder / "requests").stat().st_size / (time.monotonic() - began)
            print(f"busy: {rate:.0f} requests a second; {megabytes(site)}")
            clients.kill()
        for name, delays in (("quiet", quiet), ("busy", busy)):
            middle, high = 1000 * np.percentile(delays, [50, 99])
            print(f"hand to relay, {name}: median {middle:.1f} ms, 99th percentile {high:.1f} ms")

        with logged_in(url) as client:  # last, as the first upload loads a second recognizer
            Image.fromarray(hand(MEMBER)).save(upload := BytesIO(), "png")
            answers = [
                client.post("/api/identify", files={"image": upload.getvalue()}) for _ in range(20)
            ]
            assert answers[-1].json()["person"] == "member"
            middle = statistics.median(one.elapsed.total_seconds() for one in answers)
            print(f"identify: {1000 * middle:.1f} ms; {megabytes(site)}")


if __name__ == "__main__":
    keep_busy(*sys.argv[1:]) if sys.argv[1:] else main()
