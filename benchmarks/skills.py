"""a reset of each skill, by level"""

import time
from itertools import count

import toolgym
from benchmarks.timing import cpu_each, milli
from toolgym.envs.office.company.generate import GENERATED_COMPANIES
from toolgym.loading.registry import load_environment

LOW, MIDDLE = 5, 10


def reset_time(env, skill, level, repeats):
    seeds = count()
    return cpu_each(lambda: env.reset(seed=next(seeds), skill=skill.name, level=level), repeats, rounds=5)


def run():
    env, skills = toolgym.make("office"), load_environment("office").suites.curriculum.skills
    began = time.process_time()
    for seed in range(GENERATED_COMPANIES):
        env.reset(seed=seed, skill=skills[0].name)
    yield "the first reset in each company, at level 1", milli((time.process_time() - began) / GENERATED_COMPANIES)

    for skill in skills:
        low = [reset_time(env, skill, level, 20) for level in range(1, LOW + 1)]
        yield f"{skill.name}: levels 1 to {LOW}", ", ".join(map(milli, low))
        for level in (MIDDLE, skill.top_level):
            seconds, growth = reset_time(env, skill, level, 2), skill.size(level) / skill.size(LOW)
            ratios = f"{seconds / low[-1]:.1f} x level {LOW}'s, for a task {growth:.1f} x the size"
            yield f"{skill.name}: level {level}", f"{milli(seconds)} ({ratios})"
