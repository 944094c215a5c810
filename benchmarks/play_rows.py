"""Best play at full size: against stormpy, if it is installed, and against published figures."""

import importlib.util
import resource
import runpy
import tempfile
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

from oddsmith import sweep
from timing import best_of, duration, require, verdict

FOLDER = Path(__file__).parents[1] / "tests/data/examples"
EXAMPLES, QUESTIONS = (runpy.run_path(str(FOLDER / name)) for name in ("choices.py", "questions.py"))
HEADER = ["Workload", "oddsmith", "Peak memory", "Against", "Target", ""]
TWO_DICE = Counter(a + b for a, b in product(range(1, 7), repeat=2))
MOST_MEGABYTES = 2000


def gamebook_in_prism(stamina):
    """A state is a round that someone has just won. Ties only repeat it, and both sides are even."""
    chances = (f"luck={n} ? {sum(w for total, w in TWO_DICE.items() if total <= n)}/36" for n in range(2, 13))

    def outcomes(who, *cases):
        return " + ".join(
            f"{chance}/2 : ({who}'=max({who}-{loss},0)) & (luck'=luck-{spent}) & (won'={won})"
            for chance, loss, spent in cases
            for won in ("true", "false")
        )

    return f"""mdp
        formula lucky = {" : ".join(chances)} : 0;
        formula on = begun & mine>0 & theirs>0;
        module fight
            mine : [0..{stamina}] init {stamina}; theirs : [0..{stamina}] init {stamina};
            luck : [0..12] init 12; won : bool; begun : bool;
            [] !begun -> 1/2 : (begun'=true) & (won'=true) + 1/2 : (begun'=true);
            [] on & won -> {outcomes("theirs", (1, 2, 0))};
            [] on & !won -> {outcomes("mine", (1, 2, 0))};
            [] on & won & luck>0 -> {outcomes("theirs", ("lucky", 4, 1), ("(1-lucky)", 1, 1))};
            [] on & !won & luck>0 -> {outcomes("mine", ("lucky", 1, 1), ("(1-lucky)", 3, 1))};
            [] begun & !on -> true;
        endmodule"""


def by_stormpy(stamina):
    import stormpy

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "gamebook.nm").write_text(gamebook_in_prism(stamina))
        program = stormpy.parse_prism_program(str(path))
    goal = stormpy.parse_properties("Pmax=? [F theirs=0]", program)
    model = stormpy.build_model(program, goal)
    return stormpy.model_checking(model, goal[0]).get_value(model.initial_states[0]), model.nr_states


def ours(name, **settings):
    """The first measure, and the most memory that the process has had, in MB."""
    value = sweep(EXAMPLES[name], method="exact", **settings)["value"][0]
    return value, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def gamebook_row(stamina):
    found = best_of(partial(ours, "gamebook", stamina=stamina, foe_stamina=stamina), 0)
    row = [f"gamebook, both staminas {stamina}", duration(found.seconds), f"{found.answer[1]:,.0f} MB"]
    if importlib.util.find_spec("stormpy") is None:
        return [*row, "stormpy is not installed", "1×", ""]
    peer = best_of(partial(by_stormpy, stamina), 0)
    require(abs(found.answer[0] - peer.answer[0]) < 1e-5, "gamebook")  # stormpy stops at a millionth
    ratio = peer.seconds / found.seconds
    against = f"stormpy, {peer.answer[1]:,} states: {duration(peer.seconds)}, {ratio:.2f}×"
    return [*row, against, "1×", verdict(ratio >= 1)]


def score_card_row(boxes):
    found = best_of(partial(sweep, QUESTIONS["score_card"], boxes=boxes, measure="points"), 0)
    value, right = found.answer["value"][0], {1: 70 / 3, 3: 47.23764725}[boxes]
    require(found.answer["method"][0] == "exact" and abs(value - right) < 1e-7, "score_card")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [
        f"score_card, boxes={boxes}, exact by default",
        duration(found.seconds),
        f"{megabytes:,.0f} MB",
        "",
        "",
        "",
    ]


def rows(options):
    yield score_card_row(1 if options.tiny else 3)
    yield gamebook_row(12 if options.tiny else 200)
    published = [("gamebook", {}, "0.8609717"), ("threes", {}, "6.25398"), ("pig", {"goal": 100}, "0.5306")]
    for name, settings, figure in published[: 2 if options.tiny else None]:
        found = best_of(partial(ours, name, **settings), 0)
        value, megabytes = found.answer
        require(f"{value:.{len(figure) - 2}f}" == figure, name)
        label = " ".join([name, *(f"{key}={each}" for key, each in settings.items())])
        row = [label, duration(found.seconds), f"{megabytes:,.0f} MB", f"published: {figure}"]
        yield [*row, "2 GB", verdict(megabytes < MOST_MEGABYTES)]
