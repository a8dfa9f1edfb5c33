"""One series of steps, and what the steps have to remember."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from rig import eventually
from soak import edits, faults, invariants, processes, state
from soak.steps import DECK, NotNow, common, ending

_MOST_CONVERSATIONS = 10
_FAULTY = 0.35  # of the commands that change something
_UNENDED = "SELECT conversation FROM runs WHERE ended IS NULL"
_UNSETTLED = """
SELECT summary, state, problem FROM operations LEFT JOIN problems ON operation = id
WHERE state != 'done'
"""
_HALF_DONE = """
SELECT id FROM operations WHERE state IN ('running', 'reversing', 'undoing')
AND kind IN ('apply', 'clean', 'pick', 'rewind', 'rm')
"""


@dataclass
class Expected:
    """The state before a step, which the step changes into the one that must follow it."""

    rows: set
    messages: dict
    files: dict
    git: dict
    may_close: set = field(default_factory=set)


class Episode:
    def __init__(self, world, app, host, cutter, forge, seed):
        self.world, self.app, self.host, self.cutter, self.forge = world, app, host, cutter, forge
        self.seed, self.number, self.log, self.tally = seed, 0, [], Counter()
        self.made_in = {}  # the checkout of each edit
        self.has_had = {}  # by checkout: every edit that has been there
        self.withdrawn = set()  # edits that the user has taken out of some checkout
        self.committed = set()  # in the user's checkout
        self.turns = {}  # by message: its checkout, and the edits there after its turn
        self.operations = {}  # the states before and after each that can be undone
        self.bystanders = []  # processes that are not forkmux's
        self.was_killed = False  # whether any command has had no chance to clear up
        self._settled = None
        self.before = self.look()

    def play(self, steps):
        shuffling, deck = random.Random(self.seed), []
        for self.number in range(1, steps + 1):
            # A step that has nothing to be taken on goes to the end of its round.
            while not (taken := next(filter(self._take, deck), None)):
                deck = shuffling.sample(DECK, len(DECK))
            place = deck.index(taken)
            deck = deck[place + 1 :] + deck[:place]
        self.number += 1
        self._take(ending.remove_everything)
        invariants.check_the_end(self)

    def _take(self, step):
        # With a generator of its own, a step is the same even if a signal before it came late.
        self.chance = random.Random(f"{self.seed} {self.number}")
        before = self.before
        self.expected = Expected({*before.rows}, {**before.messages}, {**before.files}, before.git)
        self.log.append(f"{self.number}. {step.__name__}")
        try:
            step(self)
        except NotNow:
            self.log.pop()
            return False
        after = self.look()
        invariants.check(self, after)
        self.operations |= dict.fromkeys(after.undoable - before.undoable, (before, after))
        for folder, held in after.files.items():
            self.has_had[folder] = self.has_had.get(folder, set()) | held
        self.before = after
        return True

    # Choosing

    def rows(self, wanted=lambda row: True):
        """The agents that no other has replaced. By name, since ids are not seeded."""
        rows = (row for row in self.before.rows.values() if row.is_agent and not row.is_replaced)
        return sorted(filter(wanted, rows), key=lambda row: row.name)

    def pick(self, wanted=lambda row: True):
        return self.one_of(self.rows(wanted))

    def one_of(self, choices):
        if not choices:
            raise NotNow
        return self.chance.choice(choices)

    def need_room(self, count=1):
        if len(self.before.rows) + count > _MOST_CONVERSATIONS:
            raise NotNow

    def own_edits(self, folder):
        """Those that were made there, and that nobody has had a reason to take away."""
        made = {edit for edit, place in self.made_in.items() if place == folder}
        return (made & self.before.files[folder]) - self.withdrawn

    # Acting

    def forkmux(self, *arguments, refusals=None):
        """It must succeed, unless its error matches the pattern of `refusals`."""
        self._note(arguments)
        return self._judged(arguments, faults.run(*arguments), refusals)

    def risky(self, *arguments, changes, remote=False, refusals=None):
        """As `forkmux`, or else with a fault at one of its first `changes` changes to the disk."""
        if self.chance.random() > _FAULTY:
            return self.forkmux(*arguments, refusals=refusals)
        fault, moment = faults.choose(self.chance, changes, remote)
        self._note([*arguments, f"[{fault} at {moment}]"])
        outcome = faults.run_with(self, fault, moment, arguments, remote)
        self.was_killed |= outcome.code < 0
        if fault == "tmux":
            self.lose_panes()
        self._judged(arguments, outcome, "" if outcome.fault else refusals)
        if outcome.code:
            self._recover(outcome)
        if outcome.fault:
            common.give_up_on_unsure_messages(self)
        return outcome

    def shell(self, command, folder, code=0):
        self._note([f"{folder.name}$", command])
        return self.world.run("sh", "-c", command, cwd=folder, code=code)

    def touch(self):
        """For whatever changes things without one of the three above."""
        self._settled = None

    def add_edit(self, folder):
        """This step's own."""
        self.made_in[self.number] = folder
        self.expected.files[folder] |= {self.number}

    def lose_panes(self):
        self.expected.may_close |= {row.id for row in self.before.rows.values() if not row.host}
        self.bystanders = [one for one in self.bystanders if not one.is_in_tmux]

    def _recover(self, outcome):
        """The user goes on working first, as nothing has told them that a recovery is due."""
        if not outcome.fault:
            return
        project = self.world.project
        invariants.check_before_recovery(self)
        edits.mark(project, "free", "mine")
        if self.chance.random() < 0.25:
            self.shell("git gc --quiet --prune=now", project)
        # After a command that was cut short, `undo` must reverse that one and no earlier one.
        is_half_done = state.query(self.world, _HALF_DONE)
        self.forkmux("undo" if is_half_done and self.chance.random() < 0.75 else "status")
        edits.mark(project, "mine", "free")

    def _note(self, words):
        names = {key: row.name for key, row in self.before.rows.items()}
        self.log.append("    " + " ".join(names.get(word, str(word)) for word in words))
        self.touch()

    def _judged(self, arguments, outcome, refusals):
        if outcome.code or outcome.err:
            self.log.append(f"      -> {outcome.code} {' '.join(outcome.err.split())[:300]}")
        is_refusal = refusals is not None and re.search(refusals, outcome.err)
        assert outcome.code == 0 or is_refusal, f"{arguments[0]} failed: {outcome.err}"
        assert outcome.fault or "Could not" not in outcome.err, outcome.err
        how = "ran" if outcome.code == 0 else outcome.fault or "refused"
        self.tally[f"{arguments[0]} {how}"] += 1
        return outcome

    # Looking

    def look(self):
        if self._settled is None:
            problems = []

            def at_rest():
                problems[:], rows = self._unrest()
                return not problems and [rows]

            (rows,) = eventually(at_rest, lambda: f"it does not come to rest: {problems}")
            self._settled = state.read(self.app, self.world, rows)
        return self._settled

    def _unrest(self):
        """The list is taken first, so what it starts or finds under way is seen afterwards."""
        accounts = self.world, self.host
        unended = {key for one in accounts for (key,) in state.query(one, _UNENDED)}
        listing = faults.run("ls", "--json")
        assert listing.code == 0, listing.err
        assert "Could not" not in listing.err, listing.err
        if listing.err:
            self.log.append(f"      ls -> {listing.err.strip()}")
        rows = state.read_rows(self.app, self.host, listing.json)
        problems = [
            f"{row.name} is {row.listed['status']}"
            for row in rows.values()
            if (row.is_open and row.is_agent and row.listed["status"] != "idle")
            or processes.is_ending(self.app, row)
        ]
        closed = (row for row in rows.values() if not row.is_open)
        problems += [
            f"the end of {row.name} is not on record" for row in closed if row.id in unended
        ]
        for account, found in zip(accounts, processes.by_account(*accounts), strict=True):
            its_own = [row for row in rows.values() if row.home == account.home]
            problems += processes.unrest(found, its_own)
            problems += state.query(account, _UNSETTLED)
            problems += state.query(account, "SELECT text FROM messages WHERE state = 'sent'")
        return problems, rows
