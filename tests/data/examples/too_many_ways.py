"""Rules that have to be simulated, each for another reason."""

from oddsmith import d, rule


@rule
def longest_streak(dice=12):
    """The order of the throws matters, and all are kept."""
    faces = [d(20).throw() for _ in range(dice)]
    best = run = 1
    for before, face in zip(faces, faces[1:]):
        run = run + 1 if face > before else 1
        best = max(best, run)
    return {"streak": best + (faces[0] == max(faces))}


def swings(count):
    for _ in range(count):
        yield d(20).throw()


@rule
def from_a_generator(attacks=10):
    """A generator cannot be kept in a table of worlds."""
    damage = 0
    for face in swings(attacks):
        if face >= 12:
            damage += d(8).throw()
    return {"damage": damage}


class Brawler:
    def __init__(self, name):
        self.name, self.hp = name, 12


@rule
def last_one_standing(brawlers=5):
    """Too many states: each hits someone at random."""
    standing = [Brawler(name) for name in range(brawlers)]
    while len(standing) > 1:
        for one in list(standing):
            others = [other for other in standing if other is not one]
            if one.hp > 0 and others:
                target = others[d(len(others)).throw() - 1]
                target.hp -= d(8).throw()
                if target.hp <= 0:
                    standing.remove(target)
    return {"first_wins": standing[0].name == 0}
