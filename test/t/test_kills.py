"""Random faults under load. IRREGPU_FAULTS sets how many; a full run is 200."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

from crowd import CrowdTest
from watching import SUPERVISOR, engines_of, is_running, state_and_parent

FAULTS = int(os.environ.get("IRREGPU_FAULTS", "15"))
CONNECTIONS = 12


class TestKills(CrowdTest):
    def find_engine(self):
        """Waits for the crowd to start one."""
        found = {}

        def look():
            for (supervisor,) in self.sql.run(f"SELECT pid {SUPERVISOR}"):
                found.update(dict.fromkeys(engines_of(int(supervisor)), int(supervisor)))
            return found

        self.wait_until(look, "an engine ran")
        return found.popitem()

    def end_engine(self, how):
        engine, supervisor = self.find_engine()
        began = time.monotonic()
        with suppress(ProcessLookupError):
            how(engine, supervisor)
        self.wait_until(lambda: not is_running(supervisor), "the supervisor left")
        self.outages.append((began, time.monotonic()))
        assert state_and_parent(engine) == (None, None), "the engine outlived it"

    def kill_engine(self):
        self.end_engine(lambda engine, _: os.kill(engine, signal.SIGKILL))

    def terminate_supervisor(self):
        self.end_engine(lambda _, pid: self.sql.run(f"SELECT pg_terminate_backend({pid})"))

    def cancel_query(self):
        members = {member.session.pid: member for member in self.crowd}
        working = [int(pid) for (pid,) in self.sql.run("SELECT pid FROM irregpu_jobs")]
        pid = self.chance.choice([pid for pid in working if pid in members] or list(members))
        self.cancels[members[pid]] += 1
        self.sql.run(f"SELECT pg_cancel_backend({pid})")

    def assert_each_failure_has_its_fault(self):
        for member, name, began, ended, error in self.failures():
            if error.sqlstate == "57014":
                self.cancels[member] -= 1
                assert self.cancels[member] >= 0, f"{name}: {error}"
            else:
                assert error.sqlstate == "58000", f"{name}: {error}"
                in_outage = any(began < end and start < ended for start, end in self.outages)
                assert in_outage, f"{name}: {error}"

    def test_random_faults_fail_only_the_calls_that_they_strike(self):
        self.chance, self.outages, self.cancels = random.Random(1), [], Counter()
        kinds = (self.kill_engine, self.terminate_supervisor, self.cancel_query)
        faults = [kinds[number % len(kinds)] for number in range(FAULTS)]
        self.chance.shuffle(faults)
        self.gather(CONNECTIONS)
        with self.crowd_at_work():
            self.wait_for_answers(10 * CONNECTIONS)
        before, bytes_before = self.holdings(), self.backend_bytes()

        began = time.monotonic()
        with self.crowd_at_work():
            for fault in faults:
                # The others may strike while the next engine, or its GPU, is starting.
                if self.chance.random() < 0.75:
                    self.wait_for_answers(3 * CONNECTIONS)
                time.sleep(self.chance.uniform(0, 0.05))
                fault()
            self.wait_for_answers(3 * CONNECTIONS)
        seconds = time.monotonic() - began

        self.assert_each_failure_has_its_fault()
        self.assert_holdings_return_to(before)
        bytes_after = self.backend_bytes()
        assert bytes_after < bytes_before + (1 << 20)
        errors = Counter(failure.error.sqlstate for failure in self.failures())
        assert errors["58000"] > 0
        # A cancel may find its query finished, so only a long run is sure to have some strike.
        assert errors["57014"] >= FAULTS // 30
        print(f"""
{FAULTS} faults in {seconds:.0f} s, under {CONNECTIONS} connections on {" and ".join(self.devices)}
faults: {dict(Counter(fault.__name__ for fault in faults))}
right answers, and no wrong one: {dict(self.right_answers())}
calls that lost their engine: {errors["58000"]}; that were cancelled: {errors["57014"]}
a backend's memory: {bytes_before >> 10} kB before, {bytes_after >> 10} kB after
before and after: {before}""")
